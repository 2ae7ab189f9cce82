"""Compiles every C block of the README and docs/, and runs those with a main."""

import os
import re
import sys

from support import ROOT, Case, main, program

COMPILER = sys.argv[1:]
del sys.argv[1:]
FLAGS = ["-O2", "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include"]


def blocks():
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]):
        text = page.read_text(encoding="utf-8")
        for block in re.finditer(r"^ *```c\n(.*?)^ *```$", text, re.M | re.S):
            line = text.count("\n", 0, block.start(1)) + 1
            yield page.relative_to(ROOT), line, block[1]


class Docs(Case):
    def build(self, page, line, code):
        """A block without a main becomes a library."""
        library = program("LIBRARY")
        is_program = re.search(r"^ *int main\(", code, re.M)
        source = self.write("block.c", f'#line {line} "{page}"\n{code}'.encode())
        self.run_program(*COMPILER, *FLAGS, *([] if is_program else ["-shared", "-fPIC"]), source,
                         library, f"-Wl,-rpath,{os.path.dirname(library)}", "-o", "block")
        return is_program

    def test_every_block_builds_and_runs(self):
        self.assertTrue(list(blocks()))
        for page, line, code in blocks():
            with self.subTest(f"{page}:{line}"):
                if self.build(page, line, code):
                    self.run_program("./block")


main()
