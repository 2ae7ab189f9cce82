"""Help, version and bad usage."""

import os

from support import Case, main, timecorr

CONVERT = ["convert", "--from", "monotonic", "--to", "realtime"]


class Usage(Case):
    def test_version(self):
        self.assertEqual(self.output(timecorr("--version")).decode(),
                         f"timecorr {os.environ['VERSION']}\n")

    def test_help(self):
        for command in "probe", "record", "convert", "show", "answer":
            self.assertIn(f"  {command} ", self.output(timecorr("--help")).decode())
            for option in "--help", "-h":
                self.assertIn(f"Usage: timecorr {command} ",
                              self.output(timecorr(command, option)).decode())

    def test_bad_usage_names_the_fault(self):
        for arguments, word in [
            ([], "name a command"),
            (["frob"], "'frob'"),
            (["--frob"], "'--frob'"),
            (["probe", "--frob"], "'--frob'"),
            (["probe", "-x"], "'-x'"),
            (["probe", "extra"], "'extra'"),
            (["show"], "FILE"),
            (["record", "true"], "-o FILE"),
            (["record", "-o", "--", "true"], "-o FILE"),
            (["convert", "--to", "tai"], "--from"),
            (["convert", "--from", "tai", "--to"], "--to needs a value"),
            (["convert", "--from", "utc", "--to", "tai"], "'utc'"),
            (["convert", "--from", "tai", "--to", "tai", "--iso"], "--to realtime"),
            (CONVERT + ["--separator", "|"], "'|'"),
            (CONVERT + ["a", "b"], "'b'"),
            (["convert", "--from", "local", "--to", "tai"], "echo perf >"),
            (["convert", "--format", "ftrace", "--to", "tai"], "echo perf >"),
            (["convert", "--from", "ticks", "--to", "tai", "--unit", "us"], "no unit"),
            (["convert", "--from", "tai", "--to", "ticks", "--as", "s"], "no unit"),
            (CONVERT + ["--unit", "min"], "'min'"),
            (CONVERT + ["--as", "min"], "'min'"),
            (CONVERT + ["--format", "json"], "'json'"),
            (CONVERT + ["--format", "dmesg", "--column", "2"], "--format table"),
            (CONVERT + ["--format", "perf", "--pattern", "(1)"], "one --format"),
            (CONVERT + ["--value", "1", "--column", "2"], "--value"),
            (CONVERT + ["--column", "1", "--column", "2"], "convert twice"),
            (CONVERT + ["--skip", "a", "--skip", "b"], "'|'"),
            (CONVERT + ["--skip", "(1"], "parenthesis"),
            (CONVERT + ["--pattern", "(1"], "parenthesis"),
            *((CONVERT + ["--pattern", regex], "one group") for regex in ["1", "(a)(1)"]),
            *((CONVERT + ["--column", n], f"'{n}'") for n in ["0", "-1", "1x", "", 2**32 + 1]),
        ]:
            with self.subTest(arguments):
                result = timecorr(*arguments)
                self.assert_fails(result, 2, word, "--help")
                self.assertEqual(result.stdout, b"")

    def test_full_disk_is_an_error(self):
        self.record("true")
        for arguments in (["--help"], ["--version"], ["show", "-h"], ["probe"], CONVERT,
                          ["show", self.timeline]):
            with self.subTest(arguments), open("/dev/full", "wb") as full:
                self.assert_fails(timecorr(*arguments, text=b"a\n", stdout=full), 1, "No space")


main()
