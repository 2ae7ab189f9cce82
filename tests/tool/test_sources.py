"""timecorr convert: who may say which clock and unit the stamps have, and advice that works."""

import re
import subprocess
import sys

from support import AHEAD, TIMECORR, WALL, MadeUp, made_up_timeline, main, seconds, skip_for_want_of

NS = 1767060158441
SAMPLE = f"app 1 {seconds(NS)}: x\n"
HEADERS = {
    "perf": "# event : name = a, size = 128\n",
    "monotonic": "# event : name = a, use_clockid = 1, ksymbol = 1, clockid = 1\n"
                 "# clockid: monotonic (1)\n",
    "monotonic_raw": "# event : name = a, use_clockid = 1, clockid = 4\n",
}

# Options, a text, the advice to find in the message, and the text after following it.
ADVISED = [
    ("", f"a,b\n{NS},{NS}\n", r"with (--column 2)", f"a,b\n{NS},N\n"),
    ("", f"a,b\n{NS},{NS}\n", r"with (--column 1)", f"a,b\nN,{NS}\n"),
    ("", "1767,060158;a\n", r"with (--separator semicolon)", "N;a\n"),
    ("", "1700000000\n", r"nearer with (--unit \w+)", "N\n"),
    ("", "1700000000\n", r"recording with (--unit \w+)", "N\n"),
    ("", "2026-01-31T12:00:00Z\n", r"needs (--from \w+)", "N\n"),
    ("--from realtime --to tai", "[ 12.345678] a\n", r"give (--format \w+)", "[ N] a\n"),
    ("--from realtime", "2026-01-31 12:00:00 a\n", r"like (--zone \S+)", "N a\n"),
]

# The same, where the message names an option and leaves its value to the user.
ADVISED_TO_CHOOSE = [
    ("", "a,5\n", "--column 2", "a,N\n"),
    ("", f'{{"ts":{NS},"x":"[ 1.000000] x"}}\n', r"--pattern :(\d+)",
     '{"ts":N,"x":"[ 1.000000] x"}\n'),
    ("", "   1.000000: 7 1767.060158: x\n", "--column 3", "   1.000000: 7 N: x\n"),
    ("--column 2", "a b 1767.000100\nc 1767.000200\n", r"--pattern (\S+)$", "a b N\nc N\n"),
    ("", f"{NS} a\n5 b\n", r"--pattern ^(\d+)", "N a\nN b\n"),
    ("", f'{NS}\t"a\n{NS}\tb"\n', r"--pattern ^(\d+)", 'N\t"a\nN\tb"\n'),
]

# A text, words of the advice, and the text as it tells the user to mend it.
ADVISED_TO_MEND = [
    (f'{NS},"a\n', 'write a quote in a field as ""', f'{NS},"""a"\n'),
    (f'{NS}\t"a\n{NS}\tb"\n', "remove the quote", f'{NS}\ta\n{NS}\tb"\n'),
    ("t;a\n1767,0000000001;a\n", "round it", "t;a\n1767,000000000;a\n"),
    ("t;a\n1 767 060;a\n", "without thousands separators", "t;a\n1767060;a\n"),
    ("t,a\n1.76706E+12,a\n", "all its digits", f"t,a\n{NS},a\n"),
    (SAMPLE + "  2.000000: 7 1767.000001: x\n", "-F -comm", "7 1767.000001: x\n"),
    ("[ 1767.000100] a\n-- Reboot --\n", "journalctl -b", "[ 1767.000100] a\n"),
]


class Sources(MadeUp):
    def test_only_the_user_or_a_header_tells_perfs_clock(self):
        result = self.convert("--format perf", SAMPLE, "--to realtime")
        self.assert_fails(result, 1, "line 1", "--from", "--header")
        self.assertEqual(result.stdout, b"")
        for clock, header in HEADERS.items():
            self.assertTrue(self.converted("--format perf", header + SAMPLE, "--to realtime")
                            .endswith(f"app 1 {NS - AHEAD[clock] + WALL}: x\n"))
        self.assert_fails(self.convert("--format perf", "# clockid: sgi (10)\n" + SAMPLE,
                                       "--to tai"), 1, "line 1", "sgi")

    def test_the_user_overrules_a_header(self):
        result = self.convert("--from boottime", HEADERS["monotonic"] * 2 + SAMPLE)
        self.assertIn(f" {NS - AHEAD['boottime'] + WALL}:".encode(), self.output(result))
        self.assertRegex(result.stderr, rb"\A.*line 1: .*boottime.*--from monotonic\n\Z")

    def test_converted_text_names_its_new_clock(self):
        for clock, header in HEADERS.items():
            text = f"{header}# time of first sample : {seconds(NS)}\n{SAMPLE}"
            for between in AHEAD:
                with self.subTest(clock=clock, between=between):
                    once = self.converted("--format perf", text, f"--to {between}")
                    twice = self.converted("--format perf", once, "--to tai")
                    self.assertEqual(re.findall(r"\d{9,}", twice),
                                     [str(NS - AHEAD[clock] + AHEAD["tai"])] * 2)
            self.assertIn(header, self.converted("--format perf --prefix", text, "--to tai"))

    def test_each_of_two_joined_texts_has_its_own_clock(self):
        first = HEADERS["monotonic"] + SAMPLE
        second = f"# event : name = a, use_clockid = 1\napp 1 {seconds(NS + WALL)}: x\n"
        text = self.converted("--format perf", first + second + first, "--to boottime")
        self.assertEqual(re.findall(r"\d{9,}", text), [str(NS + AHEAD["boottime"])] * 3)

    def test_a_format_with_one_clock_needs_no_from(self):
        for name, clock, text in [("dmesg", "perf", "[ 1767.000000] usb 1-1: a[1]: b"),
                                  ("kmsg", "perf", "6,1,1767000000,-;a"),
                                  ("strace", "monotonic", "1769860800.000000 brk(0)"),
                                  ("log", "monotonic", "2026-01-31T12:00:00Z a")]:
            self.assertIn(str(1767 * 10**9 - AHEAD[clock] + AHEAD["tai"]),
                          self.converted(f"--format {name}", text, "--to tai"))
        for text in "[ 1767.000000] box demo[1]: a", "[ 1767.000000] box kernel: a":
            self.assert_fails(self.convert("--format dmesg", text, "--to tai"), 1, "journalctl",
                              "--from monotonic")

    def test_a_long_recording_can_leave_two_units(self):
        self.timeline.write_bytes(made_up_timeline(100, 1780))
        self.assert_fails(self.convert("", "1700000000\n"), 1, "--unit 100ns", "--unit us")
        self.assertEqual(self.converted("--unit 100ns", "1700000000"), str(170 * 10**9 + WALL))

    def test_a_version_is_no_stamp_of_a_recording_soon_after_the_boot(self):
        self.timeline.write_bytes(made_up_timeline(5, 8))
        self.assertEqual(self.converted("", "Linux 6.1.0\n[ 6.500000] a\n", "--from mono --to boot"),
                         "Linux 6.1.0\n[ 13500000000] a\n")

    def test_a_value_before_the_boot_is_an_error(self):
        for clocks, value in [("--from realtime --to perf", "2026-01-30T12:00:00Z"),
                              ("--from boottime --to monotonic", "1.5")]:
            result = self.convert(f"--as s --value {value},{value}", "", clocks)
            self.assert_fails(result, 1, value, "before the")
            self.assertEqual(result.stdout, b"")

    def test_a_kernel_log_may_start_before_the_other_clock(self):
        result = self.convert("", "[ 0.000000] a\n[ 0.001000] b\n", "--from perf --to monotonic")
        self.assertEqual(self.output(result), b"[ 0] a\n[ 0] b\n")
        self.assertRegex(result.stderr, rb"\A.*line 1: '0.000000' lies before the monotonic.*\n\Z")

    def test_the_kernels_text_does_not_meet_a_time_namespaces_clocks(self):
        inside = ["unshare", "--map-root-user", "--time", "--fork", "--monotonic", "5"]
        trial = subprocess.run([*inside, "true"], capture_output=True, check=False)
        if trial.returncode:
            skip_for_want_of("namespaces", trial.stderr.decode())
        stamp = seconds(int(subprocess.check_output(
            [*inside, TIMECORR, "record", "-o", self.timeline, sys.executable, "-c",
             "import time; print(time.monotonic_ns())"])))
        for text in f"app 1 {stamp}: x\n", f"app-1 [000] {stamp}: x\n":
            self.assert_fails(self.convert("", text), 1, "time namespace", "--from perf")
            live = subprocess.run([*inside, TIMECORR, "convert", "--from=mono", "--to=tai"],
                                  input=text.encode(), capture_output=True, check=False)
            self.assert_fails(live, 1, "time namespace")
        self.converted("", stamp)

    def follow(self, options, text, expected):
        output = self.output(self.convert(f"{options} --error", text)).decode()
        self.assertEqual(re.sub(r'"?\d+\+-\d+"?', "N", output), expected)

    def test_advised_options_work(self):
        for options, text, advice, expected in ADVISED:
            with self.subTest(text):
                message = self.convert(options, text).stderr.decode()
                self.follow(f"{options} {re.search(advice, message)[1]}", text, expected)
        for options, text, choice, expected in ADVISED_TO_CHOOSE:
            with self.subTest(text):
                self.assert_fails(self.convert(options, text), 1, choice.split()[0])
                self.follow(choice, text, expected)

    def test_advised_changes_to_the_text_work(self):
        for text, advice, mended in ADVISED_TO_MEND:
            with self.subTest(text):
                self.assert_fails(self.convert("", text), 1, advice)
                self.assertIn("17698608", self.converted("", mended))
        text = f"time\n{NS}\n".encode("utf-16")
        command = re.search(r"'(iconv .*)'", self.convert("", text).stderr.decode())[1]
        self.follow("", subprocess.check_output(command.split(), input=text), "time\nN\n")


main()
