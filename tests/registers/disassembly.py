"""
No code that a stamp runs before its vector registers are saved may name one, or call a function
that might. This builds for CPUs that few test machines have, so it reads the code and runs nothing.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STAMPS = ["timecorr_ticks", "timecorr_ticks_ordered", "timecorr_ticks_anchored", "timecorr_now",
          "timecorr_now_ordered", "inline_stamps"]
# These use integer registers alone, in every C library, or never return.
HARMLESS = {"clock_gettime", "syscall", "__errno_location", "__stack_chk_fail"}
# This names the registers to save them, and calls on through a pointer.
SAVER = "timecorr_arch_call_saving"
X86 = r"%[xyz]mm\d|%k\d|%st|%mm\d|vzero"
ARM = r"\b(?:[vzpqdshb]\d+)\b(?! <)"
BUILDS = [
    *[(f"{cc} -march=x86-64-v4 {level}", "objdump", X86)
      for cc, levels in [("gcc", "-O0 -Os -O2 -O3"), ("clang", "-O0 -Oz -O3")]
      for level in levels.split()],
    *[(f"{cc} -march=armv8.4-a+sve {level}", "aarch64-linux-gnu-objdump", ARM)
      for cc, levels in [("aarch64-linux-gnu-gcc", "-O0 -Os -O3"),
                         ("clang --target=aarch64-linux-gnu", "-O0 -O3")]
      for level in levels.split()],
]
CALLER = """#include <timecorr.h>
uint64_t inline_stamps(enum timecorr_clock clock) {
    return timecorr_ticks() + timecorr_ticks_ordered() + timecorr_ticks_anchored() +
           timecorr_now(clock) + timecorr_now_ordered(clock);
}"""


def functions(compiler, objdump):
    """The instructions of each function of the parts that a stamp can reach, and of a caller."""
    library = re.sub(r'#include "(timeline/|thread/|probe/|release).*', "",
                     (ROOT / "lib/timecorr.c").read_text())
    found = {}
    with tempfile.TemporaryDirectory() as scratch:
        for source in library, CALLER:
            subprocess.run([*compiler.split(), "-ffunction-sections", "-w", f"-I{ROOT}/include",
                            f"-I{ROOT}/lib", "-c", "-xc", "-", "-o", f"{scratch}/o"],
                           input=source, text=True, check=True)
            text = subprocess.check_output([objdump, "-dr", "--no-show-raw-insn", f"{scratch}/o"],
                                           text=True)
            for name, body in re.findall(r"^\w+ <(.+)>:\n((?:.+\n)*)", text, re.M):
                found[name] = found.get(name, "") + body
    return found


def callees(body):
    names = re.findall(r"(?:call|jmp|j[a-z]+) .*\n.*R_X86_64_\w+\s+(\S+?)(?:[-+]0x\w+)?$|"
                       r"R_AARCH64_(?:CALL26|JUMP26|CONDBR19)\s+(\S+?)(?:\+0x\w+)?$", body, re.M)
    return {re.sub(r"^\.text\.((hot|unlikely)\.)?", "", x86 or arm) for x86, arm in names}


class Disassembly(unittest.TestCase):
    def test_stamps_name_no_vector_register(self):
        for compiler, objdump, vector in BUILDS:
            with self.subTest(compiler):
                code = functions(compiler, objdump)
                # At -O0 this is called through a pointer, which the listing does not show.
                reached, todo = set(), [*STAMPS, *{"read_plain", "read_ordered"} & code.keys()]
                while todo:
                    name = todo.pop()
                    # The last kind are the compiler's own atomic instructions.
                    if name in reached or name in HARMLESS or name.startswith("__aarch64_"):
                        continue
                    reached.add(name)
                    self.assertIn(name, code.keys(), "a call that may change vector registers")
                    todo += callees(code[name]) | {name + ".cold"} & code.keys()
                    instructions = re.findall(r"^ *\w+:\t(?!R_)(.*?)(?://.*)?$", code[name], re.M)
                    if name != SAVER:
                        self.assertEqual([line for line in instructions if re.search(vector, line)],
                                         [], name)
                self.assertTrue(any(re.search(r"xsave|\tst1\t", code[name]) for name in reached),
                                "the calls were not followed as far as the saving")


if not all(map(shutil.which, ["clang", "aarch64-linux-gnu-gcc"])):
    print("skipped: this needs clang and aarch64-linux-gnu-gcc")
    sys.exit(77)
unittest.main(verbosity=2)
