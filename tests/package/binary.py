"""usage: binary.py SHARED STATIC. What the two libraries add to a program that links them."""

import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include"
SHARED, STATIC = sys.argv[1:]
BRANCH_MARKS = {"AArch64": "BTI, PAC", "Advanced Micro Devices X86-64": "IBT, SHSTK",
                "Intel 80386": "IBT, SHSTK"}


def readelf(option, path):
    return subprocess.run(["readelf", "--wide", option, path], env={**os.environ, "LC_ALL": "C"},
                          check=True, capture_output=True, text=True).stdout


def defined_globals(option, path):
    pattern = r" (?:GLOBAL|WEAK|UNIQUE) +\w+ +(?:\[.*\] +)?(?:\d+|COM) (\S+)"
    return set(re.findall(pattern, readelf(option, path)))


def dynamic(tag):
    return re.findall(rf"\({tag}\) +(.*)", readelf("--dynamic", SHARED))


class Libraries(unittest.TestCase):
    def test_every_global_symbol_has_the_prefix(self):
        names = defined_globals("--syms", STATIC)
        self.assertIn("timecorr_init", names)
        # The thunks are the compiler's, for position-independent code on i386.
        others = [name for name in names if not name.startswith(("timecorr_", "__x86.get_pc_"))]
        self.assertEqual(others, [])

    def test_exports_are_what_the_headers_declare_and_all_versioned(self):
        headers = "".join(path.read_text() for path in INCLUDE.rglob("*.h"))
        declared = set(re.findall(r"^TIMECORR_API [^;(]*\b(timecorr_\w+)[(;]", headers, re.M))
        exported = defined_globals("--dyn-syms", SHARED) - {"_init", "_fini"}  # musl's own
        self.assertIn("timecorr_init", declared)
        self.assertEqual({re.sub(r"@@TIMECORR_1\.\d+$", "@@", name) for name in exported},
                         {name + "@@" for name in declared})

    def test_only_libc_is_linked(self):
        # Some ports of glibc keep the stack guard in the dynamic linker.
        needed = [name for name in dynamic("NEEDED") if "[ld-linux" not in name]
        self.assertEqual(len(needed), 1, needed)
        self.assertRegex(needed[0], r"\[libc\.so(\.6)?\]")

    def test_nothing_runs_at_load(self):
        sections = readelf("--section-headers", STATIC)
        self.assertIn(".text", sections)
        self.assertEqual(re.findall(r"\.(?:pre)?init_array|\.ctors", sections), [])
        self.assertNotIn("IFUNC", readelf("--syms", STATIC))

    def test_no_object_switches_branch_protection_off(self):
        machine = re.search(r"Machine: +(.*)", readelf("--file-header", SHARED))[1]
        marks = BRANCH_MARKS.get(machine)
        if not marks:
            self.skipTest(f"the compilers have no branch protection for {machine}")
        objects = readelf("--notes", STATIC).split("File: ")[1:]
        self.assertGreater(len(objects), 10)
        self.assertEqual([notes.split()[0] for notes in objects if marks not in notes], [])

    def test_soname(self):
        self.assertEqual(dynamic("SONAME"), ["Library soname: [libtimecorr.so.1]"])

    def test_it_is_never_unloaded_and_binds_at_load(self):
        self.assertLessEqual({"NODELETE", "NOW"}, set("".join(dynamic("FLAGS_1")).split()))


unittest.main(argv=sys.argv[:1], verbosity=2)
