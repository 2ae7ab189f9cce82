"""Turns what test programs print into counts."""

import re
import threading
from collections import Counter
from dataclasses import dataclass, field

SKIPPED_STATUS = 77
CMOCKA_LINE = re.compile(r"\[ +(RUN|OK|FAILED|SKIPPED) +\] (.+)")
UNITTEST_END = re.compile(r"^Ran (\d+) tests? in .*\n\n(?:OK|FAILED)(.*)", re.M)
TAP_LINE = re.compile(r"^(not )?ok \d+(.*)", re.M)


@dataclass
class Result:
    passed: int = 0
    failed: int = 0
    skips: list[str] = field(default_factory=list)  # one reason for each skipped case

    def __str__(self) -> str:
        return f"{self.passed} passed, {self.failed} failed, {len(self.skips)} skipped"

    def add(self, other: "Result") -> None:
        self.passed += other.passed
        self.failed += other.failed
        self.skips += other.skips


def cmocka_cases(output: str) -> Result:
    """A case that starts and never ends has failed. The summary's repeats are not counted."""
    result, running, reason = Result(), None, ""
    for line in output.splitlines():
        mark = CMOCKA_LINE.search(line)
        if not mark:
            reason = line if line.startswith("skipped ") else reason
        elif mark[1] == "RUN":
            result.failed += running is not None
            running, reason = mark[2], "no reason given"
        elif mark[2] == running:
            running = None
            result.passed += mark[1] == "OK"
            result.failed += mark[1] == "FAILED"
            result.skips += [reason.removeprefix("skipped ")] * (mark[1] == "SKIPPED")
    result.failed += running is not None
    return result


def unittest_cases(output: str) -> Result:
    result = Result()
    for ran, ending in UNITTEST_END.findall(output):
        counts = Counter({name: int(n) for name, n in re.findall(r"(\w+)=(\d+)", ending)})
        failed, skipped = counts["failures"] + counts["errors"], counts["skipped"]
        reasons = re.findall(r"\bskipped ['\"](.*)['\"]$", output, re.M)
        reasons += ["no reason given"] * skipped
        result.add(Result(max(int(ran) - failed - skipped, 0), failed, reasons[:skipped]))
    return result


def tap_cases(output: str) -> Result:
    result = Result()
    for failed, rest in TAP_LINE.findall(output):
        _, skipped, reason = rest.partition("# SKIP")
        result.add(Result(skips=[reason.strip()]) if skipped else Result(not failed, bool(failed)))
    return result


def count(output: str, status: int) -> Result:
    """The cases of one program, or the program as one case if it names none."""
    for cases in cmocka_cases, unittest_cases, tap_cases:
        result = cases(output)
        if result != Result():
            all_is_well = status == 0 or (status == SKIPPED_STATUS and result.skips)
            if not all_is_well:
                result.failed = max(result.failed, 1)
            return result
    if status == SKIPPED_STATUS:
        return Result(skips=output.strip().splitlines()[-1:] or ["no reason given"])
    return Result(passed=1) if status == 0 else Result(failed=1)


@dataclass
class Program:
    """One finished run."""

    name: str
    output: str
    status: int
    may_skip: bool = True  # as a whole; a case's own skip answers to TEST_MAY_SKIP


class Tally:
    """Prints each job as it ends, and keeps the totals."""

    def __init__(self, verbose: bool) -> None:
        self.verbose = verbose
        self.total = Result()
        self.failures: list[str] = []
        self.lock = threading.Lock()

    def report(self, job: str, programs: list[Program], seconds: float) -> None:
        with self.lock:
            total = Result()
            for program in programs:
                result = count(program.output, program.status)
                if program.status == SKIPPED_STATUS and not program.may_skip:
                    result = Result(failed=1)
                if result.failed or self.verbose:
                    print(f"---- {job}: {program.name}: status {program.status}")
                    print(program.output.rstrip())
                if result.failed:
                    self.failures.append(f"{job}: {program.name}")
                total.add(result)
            print(f"{'FAIL' if total.failed else 'ok':4} {job:32} {seconds:4.0f} s  {total}")
            for reason, times in Counter(total.skips).items():
                print(f"       {times} skipped: {reason}")
            print(end="", flush=True)
            self.total.add(total)

    def finish(self) -> int:
        for failure in self.failures:
            print("failed:", failure)
        print(self.total)
        return 1 if self.total.failed or not self.total.passed else 0
