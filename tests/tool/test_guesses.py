"""timecorr convert: the text's own clock, refused guesses, and advice that works."""

import re
import subprocess
import time

from support import Case, main, seconds, timecorr

SAME = "--from realtime --to realtime --error"
CALL = 'execve("./app", ["./app"], 0x7ffc00000000 /* 3 vars */) = 0'

# Options, a text, the advice to find in the message, and what following it converts: to N+-0.
ADVISED = [
    ("", "id,time\n1,1767060158441\n", r"with (--column 2)", "id,time\n1,N\n"),
    ("", "id,time\n1,1767060158441\n", r"with (--column 1)", "id,time\nN,1767060158441\n"),
    ("", "1767,060158;a\n", r"with (--separator semicolon)", "N;a\n"),
    ("", "1767,060158;a\n", r"with (--separator comma)", "N,060158;a\n"),
    ("", "1767.5\n1768\n", r"give (--unit \w+)", "N\nN\n"),
    ("--from tai", "2026-01-31T12:00:00Z\n", r"needs (--from \w+)", "N\n"),
]

# The same, where the message names an option and leaves its value to the user.
ADVISED_TO_CHOOSE = [
    ("", "a,1767060158441\n", "--column 2", "a,N\n"),
    ("", 'a,1767060158441,"[ 1.000000] x"\n', "--column 2", 'a,N,"[ 1.000000] x"\n'),
    ("", '{"ts":1767060158441,"x":"[ 1.000000] x"}\n', r"--pattern :(\d+)",
     '{"ts":N,"x":"[ 1.000000] x"}\n'),
    ("", '{"ts":1767060158441}\n', r"--pattern :(\d+)", '{"ts":N}\n'),
    ("", "7,up 21308 1767.060158: x\n", "--format perf", "7,up 21308 N: x\n"),
    ("", "7,up 21308 1767.060158: x\n", "--column 1", "N,up 21308 1767.060158: x\n"),
    ("", "   1.000000: 7 1767.060158: x\n", "--column 3", "   1.000000: 7 N: x\n"),
    ("", "a 1 1.000000: x\nerror time 1.000001 x\n", r"--pattern (\d+\.\d{6})",
     "a 1 N: x\nerror time N x\n"),
    ("--column 2", "a b 500.000100\nc 500.000200\n", r"--pattern (\S+)$", "a b N\nc N\n"),
    ("", '500100\t"a\n500200\tb"\n', r"--pattern ^(\d+)", 'N\t"a\nN\tb"\n'),
]

# A text, words of the advice, and the text as it tells the user to mend it.
ADVISED_TO_MEND = [
    ("1,a\n12 lost\n", "start the line with '# '", "1,a\n# 12 lost\n"),
    ('1,"a\n', 'write a quote in a field as ""', '1,"""a"\n'),
    ('500100\t"a\n500200\tb"\n', "remove it", '500100\ta\n500200\tb"\n'),
    ("2026-01-31T12:00:00,a\n", "end it with Z", "2026-01-31T12:00:00Z,a\n"),
    ("1.0000000001\n", "round it", "1.000000000\n"),
    ('t;a\n1 767 060;a\n', "without thousands separators", "t;a\n1767060;a\n"),
    ("t,a\n1.76706E+12,a\n", "all its digits", "t,a\n1767060158441,a\n"),
    ("a 1 1.000000: x\n  2.000000: 7 1.000001: x\n", "-F -comm", "1 1.000000: x\n7 1.000001: x\n"),
    (f"7   0.000000 {CALL}\n", "strace -ttt", f"7   1700000000.000000 {CALL}\n"),
    ("[ 500.000100] a\n-- Reboot --\n", "journalctl -b", "[ 500.000100] a\n"),
]


class Guesses(Case):
    def setUp(self):
        super().setUp()
        self.before = time.monotonic_ns()
        self.record("true", without_perf=True)

    def convert(self, options, text):
        return timecorr("convert", "--timeline", self.timeline, *options.split(),
                        text=text if isinstance(text, bytes) else text.encode())

    def test_a_header_names_the_clock(self):
        sample = f"app 1 {seconds(self.before)}: x\n"
        for header in ("# clockid: monotonic (1)\n",
                       "# event : name = a, use_clockid = 1, clockid = 1\n"):
            result = self.convert("--format perf --to monotonic --error", header + sample)
            self.assertEqual(self.output(result).decode(), f"{header}app 1 {self.before}+-0: x\n")
            result = self.convert("--from boottime --to boottime --error", header * 2 + sample)
            self.assertIn(f" {self.before}+-0:".encode(), self.output(result))
            (advice,) = re.findall(r"line 1: .*boottime.*(--from \w+)\n\Z", result.stderr.decode())
            self.assertEqual(self.convert(f"{advice} --to monotonic", header + sample).stderr, b"")
        self.assert_fails(self.convert("--format perf --to tai", sample), 1, "without the perf")
        self.assert_fails(self.convert("--format perf --to tai", "# clockid: sgi (10)\n" + sample),
                          1, "line 1", "sgi")

    def test_each_of_two_joined_texts_has_its_own_clock(self):
        wall = time.time_ns()
        first = f"# clockid: monotonic (1)\napp 1 {seconds(self.before)}: x\n"
        second = f"# clockid: realtime (0)\napp 1 {seconds(wall)}: x\n"
        alone = [self.output(self.convert("--format perf --to tai", text))
                 for text in (first, second, first)]
        self.assertEqual(self.output(self.convert("--format perf --to tai", first + second + first)),
                         b"".join(alone))
        self.assertRegex(self.convert("--from monotonic --to monotonic", first + second).stderr,
                         rb"\A.*line 3: .*--from realtime\n\Z")

    def test_a_guess_that_the_clock_cannot_have_shown_writes_nothing(self):
        uptime, epoch = "--from monotonic --to realtime", "--from realtime --to monotonic"
        dates = "--from realtime --to realtime --iso"
        now = seconds(time.time_ns(), 6)
        for clocks, text, *words in [
            ((uptime, epoch, dates, SAME), f"4321   0.000000 {CALL}\n", "strace -ttt"),
            ((uptime, "--format strace --to tai"), f"     0.000000 {CALL}\n", "strace -ttt"),
            (("--format strace --to realtime --iso",), f"     0.000188 {CALL}\n", "strace -ttt"),
            ((uptime, epoch, dates), "240105 101500 148 INFO a\n", "'240105'", "RFC 3339"),
            ((uptime, epoch, dates), "4321,a\n", "'4321'", "--column"),
            ((epoch, dates), "[ 12.345678] a\n", "'12.345678'", "--from"),
            ((uptime,), f"{now} {CALL}\n", now, "--from"),
            ((uptime,), f"{now},a\n", now, "--from"),
        ]:
            for options in clocks:
                for heading in "", "title\n", "# comment\n" * 20000:
                    with self.subTest(options=options, text=text, heading=len(heading)):
                        result = self.convert(options, heading + text)
                        self.assert_fails(result, 1, *words)
                        self.assertEqual(len(result.stdout), 0)

    def test_relative_stamps_are_refused_at_the_first_short_one(self):
        self.assert_fails(self.convert("--format strace --to realtime --iso",
                                       f"0.250000 {CALL}\n0.000100 {CALL}\n"), 1, "line 2", "-ttt")

    def test_what_is_named_or_possible_is_not_refused(self):
        for options, text in [("--column 1", "4321,a\n"), ("", "4321\n"), ("", "0.000000,a\n"),
                              ("", "[    0.000000] a\n"), ("", "6,0,0,-;a\n"),
                              ("", f"{self.before + 10**16},a\n")]:
            self.output(self.convert(f"--from monotonic --to realtime {options}", text))

    def test_a_titles_number_is_not_the_first_stamp(self):
        for row in "sh {}\n", "sh,{}\n":
            result = self.convert("--from monotonic --to monotonic_raw --column 2 --error",
                                  "Attaching 2 probes...\n" + row.format(self.before))
            self.assertRegex(self.output(result), rb"\AAttaching 2 probes...\nsh.\d+\+-\d+\n\Z")

    def test_a_small_number_that_ends_the_first_row_is_a_stamp(self):
        result = self.convert("--from monotonic --to monotonic_raw --column 2 --error",
                              f"boot 50\nsh {self.before}\n")
        self.assertRegex(self.output(result), rb"\Aboot \d+\+-\d+\nsh \d+\+-\d+\n\Z")

    def follow(self, options, text, expected):
        result = self.convert(f"{SAME} {options}", text)
        self.assertEqual((re.sub(r"\d+\+-0", "N", self.output(result).decode()), result.stderr),
                         (expected, b""))

    def test_advised_options_work(self):
        for options, text, advice, expected in ADVISED:
            with self.subTest(text):
                message = self.convert(f"{SAME} {options}", text).stderr.decode()
                self.follow(re.search(advice, message)[1], text, expected)
        for options, text, choice, expected in ADVISED_TO_CHOOSE:
            with self.subTest(text):
                self.assertIn(choice.split()[0].encode(),
                              self.convert(f"{SAME} {options}", text).stderr)
                self.follow(choice, text, expected)

    def test_advice_after_a_refused_guess_works(self):
        now = int(time.time())
        for text, advice, expected in [(f"{now}000,a\n", r"give (--unit \w+)", now),
                                       ("[ 12.345678] a\n", r"give (--format \w+)", 12)]:
            options = "--from realtime --to realtime --iso"
            result = self.convert(options, text)
            self.assert_fails(result, 1, "cannot be a time")
            result = self.convert(f"{options} {re.search(advice, result.stderr.decode())[1]}", text)
            self.assertIn(time.strftime("%FT%T", time.gmtime(expected)).encode(),
                          self.output(result))

    def test_advised_changes_to_the_text_work(self):
        for text, advice, mended in ADVISED_TO_MEND:
            with self.subTest(text):
                self.assert_fails(self.convert(SAME, text), 1, advice)
                result = self.convert(SAME, mended)
                self.assertEqual((b"+-0" in self.output(result), result.stderr), (True, b""))
        text = "time\n5\n".encode("utf-16")
        command = re.search(r"'(iconv .*)'", self.convert(SAME, text).stderr.decode())[1]
        self.follow("", subprocess.check_output(command.split(), input=text), "time\nN\n")


main()
