"""usage: system_calls.py CALLS. The table in docs/hosts.md against what strace sees."""

import re
import shutil
import subprocess
import sys
import unittest
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CALLS = sys.argv[1]
MARK = "getppid"
# The names of the same calls on 32 bits.
ALIASES = {"mmap2": "mmap", "clock_gettime64": "clock_gettime", "futex_time64": "futex"}
# What the table's `malloc` stands for under glibc.
MALLOC = {"brk", "getrandom", "mmap", "mremap", "munmap"}
FUNCTIONS = re.findall(r"^TIMECORR_API [^;(]*\b(timecorr_\w+)\(",
                       (ROOT / "include/timecorr.h").read_text(), re.M)
# With perf and a counter these calls are sure to be made, which shows that the trace covers the work.
SURE = {
    "perf_clock tsc_conv_read": "rt_sigprocmask perf_event_open mmap munmap close",
    "sync convert convert_array cursor_convert timeline_drain": "rt_sigprocmask",
    "clock_add clock_sample clock_find clock_describe": "rt_sigprocmask",
    "timeline_info timeline_save": "rt_sigprocmask openat read close",
    "instructions": "rt_sigprocmask openat getdents64 close perf_event_open",
    "thread_time": "clock_gettime prctl rt_sigprocmask prlimit64 perf_event_open mmap close",
    "release": "munmap",
    "probe": "openat read close getdents64 madvise perf_event_open mmap munmap",
}
SURE_AT_FIRST_USE = {"prctl", "madvise", "openat", "read", "close"}


def names(cell):
    return set(re.findall(r"`(\w+)`", cell))


def read_table():
    """The calls of the rows that name each function, and of each row that names none."""
    section = (ROOT / "docs/hosts.md").read_text().split("## System calls")[1].split("\n## ")[0]
    table = defaultdict(set)
    for line in [line for line in section.splitlines() if line.startswith("|")][2:]:
        functions, calls = line.strip("|").split("|")
        for key in ["timecorr_" + name for name in names(functions)] or [functions.strip()]:
            table[key] |= names(calls)
    return table


def trace(when, function):
    """The calls between the marks, and whether this machine has both perf and a counter."""
    done = subprocess.run(["strace", CALLS, when, function], capture_output=True, text=True,
                          check=True)
    seen = [ALIASES.get(name, name) for name in re.findall(r"^(\w+)\(", done.stderr, re.M)]
    first, last = (index for index, name in enumerate(seen) if name == MARK)
    return set(seen[first + 1:last]), done.stdout == "perf\ncounter\n"


TABLE = read_table()
FIRST_USE = TABLE.pop("first use")
ANYWHERE = TABLE.pop("any call")
OUTSIDE_STAMPS = TABLE.pop("any but the ticks and now calls")


def allowed(function):
    listed = ANYWHERE | TABLE.get(function, set())
    if not re.search("ticks|_now", function):
        listed |= OUTSIDE_STAMPS
    return listed | (MALLOC if "malloc" in listed else set())


def sure(function):
    return {call for functions, calls in SURE.items() for call in calls.split()
            if function.removeprefix("timecorr_") in functions.split()}


class SystemCalls(unittest.TestCase):
    def test_the_table_names_only_public_functions(self):
        self.assertIn("timecorr_probe", TABLE)
        self.assertEqual(set(TABLE) - set(FUNCTIONS), set())

    def test_later_calls_make_what_is_listed_and_no_more(self):
        for function in FUNCTIONS:
            with self.subTest(function):
                seen, usual_machine = trace("later", function)
                self.assertEqual(seen - allowed(function), set())
                if usual_machine:
                    self.assertEqual(sure(function) - seen, set())

    def test_first_use_adds_only_what_is_listed(self):
        for function in FUNCTIONS:
            with self.subTest(function):
                seen, _ = trace("first", function)
                self.assertEqual(seen - allowed(function) - FIRST_USE, set())
        seen, usual_machine = trace("first", "timecorr_ticks")
        if usual_machine:
            self.assertEqual(SURE_AT_FIRST_USE - seen, set())


if not shutil.which("strace") or subprocess.run(["strace", "true"], capture_output=True).returncode:
    print("skipped for want of strace: it is not installed, or may not trace here")
    sys.exit(77)
unittest.main(argv=sys.argv[:1], verbosity=2)
