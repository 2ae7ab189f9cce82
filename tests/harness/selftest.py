"""The harness must not turn a failure into a pass, nor install what is already there."""

import contextlib
import io
import subprocess
import tempfile
import unittest
from pathlib import Path

from tally import Program, Result, Tally, count

RUN = "[ RUN      ] a\n"
PASSED = RUN + "[       OK ] a\n"


class Counting(unittest.TestCase):
    def test_cmocka_cases_count_once(self) -> None:
        output = (PASSED + RUN + "[  FAILED  ] a\n" + RUN + "skipped for want of pmu: none\n"
                  "[  SKIPPED ] a\n[  SKIPPED ] 1 test(s), listed below:\n[  SKIPPED ] a\n"
                  "[  FAILED  ] 1 test(s), listed below:\n[  FAILED  ] a\n")
        self.assertEqual(count(output, 1), Result(1, 1, ["for want of pmu: none"]))

    def test_a_case_that_never_ends_fails_whatever_the_status(self) -> None:
        for status in 0, 139:
            self.assertEqual(count(PASSED + RUN, status), Result(1, 1))

    def test_a_bad_status_after_the_last_case_fails(self) -> None:
        self.assertEqual(count(PASSED, 66), Result(1, 1))

    def test_unittest_cases(self) -> None:
        output = "a ... skipped 'no perf'\nRan 5 tests in 0.1s\n\nFAILED (errors=1, skipped=1)\n"
        self.assertEqual(count(output, 1), Result(3, 1, ["no perf"]))

    def test_tap_cases(self) -> None:
        output = "1..3\nok 1 - a\nnot ok 2 - b\nok 3 # SKIP no perf\n"
        self.assertEqual(count(output, 0), Result(1, 1, ["no perf"]))

    def test_any_other_program_is_one_case(self) -> None:
        self.assertEqual([count("no perf\n", status) for status in (0, 1, 77)],
                         [Result(passed=1), Result(failed=1), Result(skips=["no perf"])])

    def test_the_last_line_and_the_status(self) -> None:
        cases: list[tuple[list[Program], str, int]] = [
            ([Program("a", PASSED, 0), Program("b", "", 77)], "1 passed, 0 failed, 1 skipped", 0),
            ([Program("a", PASSED, 0), Program("b", "", 77, may_skip=False)],
             "1 passed, 1 failed, 0 skipped", 1),
            ([], "0 passed, 0 failed, 0 skipped", 1),
        ]
        for programs, line, status in cases:
            tally = Tally(verbose=False)
            with contextlib.redirect_stdout(io.StringIO()) as output:
                tally.report("job", programs, 0)
                self.assertEqual(tally.finish(), status)
            self.assertEqual(output.getvalue().splitlines()[-1], line)


class Packages(unittest.TestCase):
    """need_packages with nothing on its PATH but stand-ins, for which only `old` is installed."""

    DEBIAN = {"dpkg-query": '[ "$4" = old ] && echo installed', "apt-get": 'echo "apt-get $*"',
              "grep": "read -r _", "env": 'shift; "$@"', "id": "echo 0"}

    def need(self, tools: dict[str, str], *packages: str) -> tuple[int, str]:
        with tempfile.TemporaryDirectory() as directory:
            for name, body in tools.items():
                Path(directory, name).write_text(f"#!/bin/sh\n{body}\n")
                Path(directory, name).chmod(0o755)
            done = subprocess.run(["/bin/sh", "-ec", '. "$0"; need_packages "$@"',
                                   Path(__file__).resolve().with_name("packages.sh"), *packages],
                                  env={"PATH": directory}, capture_output=True, text=True)
        return done.returncode, done.stderr

    def test_nothing_missing_is_silent(self) -> None:
        self.assertEqual(self.need(self.DEBIAN, "old"), (0, ""))

    def test_it_says_so_and_installs_only_the_missing(self) -> None:
        self.assertRegex(self.need(self.DEBIAN, "new", "old", "newer")[1],
                         r"^Installing.*: new newer\napt-get.* update\n.*recommends new newer\n$")

    def test_a_user_goes_through_sudo(self) -> None:
        tools = {**self.DEBIAN, "id": "echo 1000", "sudo": 'echo "sudo $*"'}
        self.assertRegex(self.need(tools, "new")[1], r"\nsudo .* install .* new\n")

    def test_a_user_without_sudo_gets_the_command(self) -> None:
        status, output = self.need({**self.DEBIAN, "id": "echo 1000"}, "new")
        self.assertEqual((status, output.split(": ")[-1]), (1, "apt-get install new\n"))

    def test_a_failed_installation_fails(self) -> None:
        self.assertEqual(self.need({**self.DEBIAN, "apt-get": "exit 100"}, "new")[0], 100)

    def test_another_distribution_gets_the_names(self) -> None:
        status, output = self.need({}, "old", "new")
        self.assertEqual((status, output.split(": ")[-1]), (0, "old new\n"))


if __name__ == "__main__":
    unittest.main()
