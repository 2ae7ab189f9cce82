"""usage: system_calls.py CALLS. The table in docs/hosts.md against what strace sees."""

import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CALLS = sys.argv[1]
MARK = "getppid"
# The names of the same calls on 32 bits.
ALIASES = {"mmap2": "mmap", "clock_gettime64": "clock_gettime", "futex_time64": "futex"}
# What the table's `malloc` stands for under glibc.
MALLOC = {"brk", "getrandom", "mmap", "mremap", "munmap"}


def names(cell):
    return set(re.findall(r"`(\w+)`", cell))


def read_table():
    """For each function, and for "first use", the calls that it makes and those that it may."""
    section = (ROOT / "docs/hosts.md").read_text().split("## System calls")[1].split("\n## ")[0]
    table = {}
    for line in [line for line in section.splitlines() if line.startswith("|")][2:]:
        functions, made, possible = line.strip("|").split("|")
        keys = ["timecorr_" + name for name in names(functions)] or [functions.strip()]
        table.update(dict.fromkeys(keys, (names(made), names(possible))))
    return table


def trace(when, function):
    """The calls between the marks, and whether this machine has both perf and a counter."""
    done = subprocess.run(["strace", CALLS, when, function], capture_output=True, text=True,
                          check=True)
    seen = [ALIASES.get(name, name) for name in re.findall(r"^(\w+)\(", done.stderr, re.M)]
    first, last = (index for index, name in enumerate(seen) if name == MARK)
    return set(seen[first + 1:last]), done.stdout == "perf\ncounter\n"


TABLE = read_table()
FIRST_USE, FIRST_USE_POSSIBLE = TABLE.pop("first use")
ANYWHERE = TABLE.pop("any call that reads a clock")[1]
OUTSIDE_STAMPS = TABLE.pop("any but the ticks and now calls")[1]


def allowed(function):
    made, possible = TABLE[function]
    listed = made | possible | (set() if re.search("ticks|_now", function) else OUTSIDE_STAMPS)
    return listed | (MALLOC if "malloc" in listed else set())


class SystemCalls(unittest.TestCase):
    def test_the_table_has_every_function(self):
        header = (ROOT / "include/timecorr.h").read_text()
        self.assertEqual(set(TABLE),
                         set(re.findall(r"^TIMECORR_API [^;(]*\b(timecorr_\w+)\(", header, re.M)))

    def test_later_calls_make_what_is_listed_and_no_more(self):
        for function, (made, _) in TABLE.items():
            with self.subTest(function):
                seen, usual_machine = trace("later", function)
                self.assertEqual(seen - allowed(function) - ANYWHERE, set())
                if usual_machine:
                    self.assertEqual(made - {"malloc"} - seen, set())

    def test_first_use_adds_only_what_is_listed(self):
        for function in TABLE:
            with self.subTest(function):
                seen, _ = trace("first", function)
                self.assertEqual(
                    seen - allowed(function) - ANYWHERE - FIRST_USE - FIRST_USE_POSSIBLE, set())
        seen, usual_machine = trace("first", "timecorr_ticks")
        if usual_machine:
            self.assertEqual(FIRST_USE - seen, set())


if not shutil.which("strace") or subprocess.run(["strace", "true"], capture_output=True).returncode:
    print("skipped for want of strace: it is not installed, or may not trace here")
    sys.exit(77)
unittest.main(argv=sys.argv[:1], verbosity=2)
