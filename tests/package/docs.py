"""usage: docs.py SHARED COMPILER...

Compiles each C block of README.md and docs/*.md, and runs those that have a main().
"""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = Path(sys.argv[1]).resolve()
COMPILER = [*sys.argv[2:], "-O2", "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include"]
BLOCK = re.compile(r"^ *```c *\n(.*?)^ *```", re.M | re.S | re.I)


class Block(unittest.TestCase):
    def __init__(self, page, line, code):
        super().__init__()
        self.place = f"{page}:{line}"
        self.code = f'#line {line} "{page}"\n{code}'

    def __str__(self):
        return self.place

    def succeeds(self, directory, *command):
        done = subprocess.run(command, cwd=directory, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, errors="replace")
        self.assertEqual(done.returncode, 0, f"{command[0]}:\n{done.stdout}{done.stderr}")

    def runTest(self):
        with tempfile.TemporaryDirectory() as directory:
            Path(directory, "block.c").write_text(self.code, encoding="utf-8")
            if re.search(r"\bmain *\(", self.code):
                self.succeeds(directory, *COMPILER, "block.c", "-pthread", LIBRARY,
                              f"-Wl,-rpath,{LIBRARY.parent}")
                self.succeeds(directory, "./a.out")
            else:
                self.succeeds(directory, *COMPILER, "-Wno-unused-function", "-c", "block.c")


def blocks():
    for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]:
        text = page.read_text(encoding="utf-8")
        for block in BLOCK.finditer(text):
            yield Block(page.relative_to(ROOT), text.count("\n", 0, block.start(1)) + 1, block[1])


result = unittest.TextTestRunner(verbosity=2).run(unittest.TestSuite(blocks()))
sys.exit("the docs have no C blocks" if result.testsRun == 0 else not result.wasSuccessful())
