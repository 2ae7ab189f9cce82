"""usage: vendoring.py STATIC. Checks that lib/timecorr.c is the library that meson builds."""

import re
import subprocess
import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STATIC = Path(sys.argv[1]).resolve()


class Vendoring(unittest.TestCase):
    def test_every_source_file_is_included(self):
        lib = ROOT / "lib"
        included = set(re.findall(r'^#include "(.+\.c)"', (lib / "timecorr.c").read_text(), re.M))
        present = {str(path.relative_to(lib)) for path in lib.rglob("*.c")} - {"timecorr.c"}
        self.assertEqual(sorted(present - included), [], "lib/timecorr.c lacks these")
        self.assertEqual(sorted(included - present), [], "lib/timecorr.c names these in vain")

    def test_no_two_files_have_a_variable_of_one_name(self):
        # In one translation unit C would silently make them one variable.
        names = re.findall(r" [bd] (\w+)$", subprocess.check_output(["nm", STATIC], text=True), re.M)
        self.assertTrue(names)
        self.assertEqual({name for name in names if names.count(name) > 1}, set())


unittest.main(argv=sys.argv[:1], verbosity=2)
