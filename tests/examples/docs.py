"""Compiles every C and C++ block of the README and docs/, and runs those with a main."""

import os
import re
import shutil
import sys
import time
import unittest

from support import ROOT, Case, doc_blocks, main, program

COMPILER = sys.argv[1:]
del sys.argv[1:]
FLAGS = ["-O2", "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include"]
# A sanitizer slows the reads that make an anchor.
TIGHT_NS = 10000 if any("sanitize" in word for word in COMPILER) else 1000
# The C compiler does not link the part of UBSan that checks C++'s types.
CPP = ["-x", "c++", "-std=c++11", "-pedantic",
       "-fno-sanitize=vptr" + ",function" * ("clang" in COMPILER[0])]


class Docs(Case):
    def build_and_run(self, page, line, code, language=(), libraries=()):
        """A block without a main becomes a library, and is not run."""
        library = program("LIBRARY")
        is_program = re.search(r"^ *int main\(", code, re.M)
        source = self.write("block.c", f'#line {line} "{page}"\n{code}'.encode())
        self.run_program(*COMPILER, *FLAGS, *([] if is_program else ["-shared", "-fPIC"]),
                         *language, source, "-x", "none", library, *libraries,
                         f"-Wl,-rpath,{os.path.dirname(library)}", "-o", "block")
        if is_program:
            return self.run_program("./block")

    def test_every_c_block_builds_and_runs(self):
        self.assertTrue(list(doc_blocks("c")))
        for page, line, code in doc_blocks("c"):
            with self.subTest(f"{page}:{line}"):
                self.build_and_run(page, line, code)

    def test_the_man_pages_examples_build_and_run(self):
        sources = sorted(ROOT.glob("docs/man/examples/*.c"))
        self.assertTrue(sources)
        for source in sources:
            with self.subTest(source.name):
                self.build_and_run(source.name, 1, source.read_text())

    def output_of(self, text):
        block, = (block for block in doc_blocks("c") if text in block[2])
        return self.build_and_run(*block).stdout.decode()

    def test_the_loggers_stamps_are_true_and_tight(self):
        before = time.time_ns()
        lines = [tuple(map(int, pair)) for pair in
                 re.findall(r"(\d+) \+- (\d+)", self.output_of("write_batch"))]
        self.assertEqual(len(lines), 12)
        self.assertLess(before, lines[0][0])
        self.assertLess(lines[-1][0], time.time_ns())
        # One batch may have been preempted, or have met a correction of the clock.
        self.assertLess(sorted(bound for _, bound in lines)[8], TIGHT_NS)

    def test_the_readmes_program_has_a_tight_bound(self):
        self.assertLess(int(self.output_of("give or take").split()[-1]), TIGHT_NS)

    @unittest.skipUnless(shutil.which("g++"), "g++ is not installed")
    def test_every_cpp_block_builds_and_runs(self):
        self.assertTrue(list(doc_blocks("cpp")))
        for page, line, code in doc_blocks("cpp"):
            with self.subTest(f"{page}:{line}"):
                self.build_and_run(page, line, code, CPP, ["-lstdc++"])


main()
