"""
The branch for Microsoft's cl, which cannot be had here. clang-cl builds it, as as-cl.h arranges,
on wine's headers. The Windows suites then run on that DLL.
"""

import shutil
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "vendoring"))
from common import AMALGAMATE, CACHE, CONSUMER, ROOT, WINE, Case

BUILD = ROOT / "build-tests/windows"
INCLUDE = CACHE / "wine-headers/usr/include/wine/wine"
LIB = CACHE / "wine-headers/usr/lib/x86_64-linux-gnu/wine/x86_64-windows"
CL = ["clang", "--driver-mode=cl", "/c", "/O2", "/GS-", "/W4", "/WX", "-Wpedantic", "-Wgnu",
      "-Wno-language-extension-token", "-Wno-unused-function", "-Wno-unused-const-variable",
      "-imsvc", INCLUDE / "windows", "-imsvc", INCLUDE / "msvcrt",
      f"/FI{ROOT}/tests/systems/as-cl.h", "/I."]


class Cl(Case):
    def link(self, *arguments, runtime=LIB / "libucrtbase.a"):
        self.call("lld-link", "/nodefaultlib", *arguments, runtime,
                  *(LIB / f"lib{name}.a" for name in ("kernel32", "ntdll", "winecrt0")))

    def disassembly(self, file):
        return self.call("llvm-objdump", "--disassemble", file)

    def test_a_vendored_copy_has_the_counter_inline(self):
        self.call(*AMALGAMATE, ".")
        self.call(*CL, "/std:c11", "--", "timecorr.c", CONSUMER)
        self.link("/subsystem:console", "/out:program.exe", "consumer.obj", "timecorr.obj")
        self.assertRegex(self.disassembly("consumer.obj"), r"(?s)lfence.*rdtsc")
        self.assert_works(WINE, "program.exe")

    def test_arm64_has_its_counter(self):
        self.call(*AMALGAMATE, ".")
        self.call(*CL, "--target=aarch64-pc-windows-msvc", "/std:c11", "--",
                  "timecorr.c", CONSUMER)
        self.assertRegex(self.disassembly("consumer.obj"), r"(?s)isb.*CNTVCT_EL0")
        self.assertIn("CNTFRQ_EL0", self.disassembly("timecorr.obj"))

    def test_the_suites_pass_on_its_dll(self):
        # The suites are MinGW's, so the DLL takes their C runtime. It lies beside them, and wins.
        self.call(*AMALGAMATE, ".")
        self.call(*CL, "/std:c11", "-D_MSVCR_VER=0", "-D_environ=(*__imp__environ)", "--",
                  "timecorr.c")
        self.link("/dll", "/noentry", f"/def:{BUILD}/lib/timecorr.def", "/out:libtimecorr-1.dll",
                  "timecorr.obj", runtime="/usr/x86_64-w64-mingw32/lib/libmsvcrt.a")
        for name in "live-clocks", "live-timeline", "live-tracer", "series-calls", "systems-calls":
            with self.subTest(name):
                shutil.copy(BUILD / f"tests/systems/{name}.exe", self.work)
                self.assertIn("[  PASSED  ]", self.call("env", "TEST_MAY_SKIP=perf,vector", WINE,
                                                        f"{name}.exe"))


unittest.main(verbosity=2)
