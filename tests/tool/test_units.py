"""timecorr convert: the units of input and output, and stamps as arguments."""

import time

from support import Case, main, timecorr

SAME_CLOCK = ["convert", "--from", "realtime", "--to", "realtime"]


class Units(Case):
    def convert(self, text, *options):
        return self.output(timecorr(*SAME_CLOCK, *options, text=text.encode())).decode()

    def test_unit_of_the_input(self):
        for unit, text, ns in [("ns", "12", 12), ("100ns", "12", 1200), ("us", "12", 12000),
                               ("ms", "12", 12 * 10**6), ("s", "12", 12 * 10**9),
                               ("us", "12.5", 12500)]:
            self.assertEqual(self.convert(text, "--unit", unit), str(ns))
        self.assertEqual(self.convert("12\n12.5", "--unit", "s"), "12000000000\n12500000000")
        self.assertEqual(self.convert("[ 1.500000] a", "--unit=ms", "--format=dmesg"),
                         "[ 1500000000] a")
        for unit, text, word in ("ns", b"1.5", "finer"), ("s", b"18446744074", "64 bits"):
            self.assert_fails(timecorr(*SAME_CLOCK, "--unit", unit, text=text), 1, word)

    def test_unit_of_the_output_and_what_it_cuts_off(self):
        for form, expected in [("ns", "1769860800012345678+-0"), ("us", "1769860800012345+-678"),
                               ("ms", "1769860800012+-345678"), ("s", "1769860800.012345678+-0"),
                               ("iso", "2026-01-31T12:00:00.012345678Z+-0")]:
            self.assertEqual(self.convert("1769860800012345678", "--as", form, "--error"), expected)

    def test_same_on_one_clock_changes_nothing(self):
        for name, text in [("dmesg", "[    1.000100] a\n[12345.000000100] b\n"),
                           ("perf", "sh 1   500.000100: x\n"), ("kmsg", "6,1,2500000,-;a\n"),
                           ("table", "t;v\n1,50;1\n0002,5;2\n1.50000000000;3\n"),
                           ("table", "7\n0\n"), ("table", "2026-01-31T12:00:00.012345678Z,a\n")]:
            self.assertEqual(self.convert(text, "--as", "same", "--format", name), text)

    def test_same_keeps_unit_decimals_and_width(self):
        self.record("true")

        def convert(text, source, target, *options):
            return self.output(timecorr("convert", "--timeline", self.timeline, "--from", source,
                                        "--to", target, *options, text=text.encode())).decode()

        def on_other_clock(second, source, target):
            ns = int(convert(f"{second}.0", source, target))
            return ns, f"{ns // 10**9}.{ns % 10**9 // 1000:06}"

        early = int(time.monotonic())
        ns, late = on_other_clock(early, "monotonic", "realtime")
        for text, expected in [
            (f"[{early:12}.000000] a", f"[{late:>19}] a"),
            (f"[{early:9}.000000] a", f"[{late}] a"),
            (f"sh 1 {early:9}.000000: x", f"sh 1 {late}: x"),
            (f"6,1,{early}000000,-;a", f"6,1,{ns // 1000},-;a"),
            (f"t;v\n{early},00;a", f"t;v\n{late[:-4].replace('.', ',')};a"),
        ]:
            self.assertEqual(convert(text, "monotonic", "realtime", "--as", "same"), expected)

        late = int(time.time()) + 1
        ns, early = on_other_clock(late, "realtime", "monotonic")
        for text, expected in [
            (f"[{late}.000000] a", f"[{early:>17}] a"),
            (f"sh 1 {late}.000000: x", f"sh 1 {early:>17}: x"),
            (f"t,v\n{late}.000000,a", f"t,v\n{early},a"),
            (f"0{late}.000000 a", f"{early:0>18} a"),
            (time.strftime("%FT%TZ", time.gmtime(late)), f"{early}{ns % 1000:03}"),
        ]:
            self.assertEqual(convert(text, "realtime", "monotonic", "--as", "same"), expected)

    def test_values(self):
        self.assertEqual(
            self.convert("9\n", "--as", "s", "--value", "1,", "--value", ",4", "3,2.5",
                         "2026-01-31 13:00:00+01:00"),
            "0.000000001,\n,0.000000004\n0.000000003,2.500000000\n1769860800.000000000\n")
        self.assertEqual(self.convert("", "--as", "s", "--value",
                                      "2026-01-31T12:00:00,5+00:00,2026-01-31T12:00:01,25Z"),
                         "1769860800.500000000,1769860801.250000000\n")
        for value in "", ",", "1,x":
            result = timecorr(*SAME_CLOCK, "--value", value)
            self.assert_fails(result, 1, "--value: ", "not a stamp")
            self.assertEqual(result.stdout, b"")


main()
