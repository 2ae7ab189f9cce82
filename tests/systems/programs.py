"""
usage: programs.py CONFIGURATION. Builds programs for another system as its users would, on the
libraries that tests/harness/build has made and on the one file. Only Windows' can be run.
"""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TARGET = sys.argv[1]
TRIPLET = TARGET.replace("macos", "apple-macos13").replace("freebsd", "unknown-freebsd14")
BUILD = ROOT / "build-tests" / TARGET
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "libtimecorr")
CONSUMER = ROOT / "tests/package/consumer/consumer.c"
WINE = ROOT / "tests/systems/wine"
EXPORTS = set(re.findall(r"^\t(timecorr_\w+);", (ROOT / "lib/libtimecorr.map").read_text(), re.M))
STRICT = ["-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include"]
# With this beside it, a program links only if the library has every public symbol.
EVERYTHING = ("#include <errno.h>\n#include <timecorr.h>\n"
              "const int errors[] = { TIMECORR_ENODATA, TIMECORR_ESHUTDOWN };\n"
              "const void *volatile used;\nvoid use_all(void) {\n" +
              "".join(f"used = (const void *)&{name};\n" for name in sorted(EXPORTS)) + "}\n")


class Programs(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="timecorr-systems-")
        self.addCleanup(scratch.cleanup)
        self.work = Path(scratch.name)
        (self.work / "everything.c").write_text(EVERYTHING)

    def call(self, *command, text=""):
        # Wine's own processes would keep a pipe open for seconds after the program has ended.
        with tempfile.TemporaryFile("w+") as output:
            done = subprocess.run(command, cwd=self.work, input=text, text=True, timeout=600,
                                  stdout=output, stderr=subprocess.STDOUT,
                                  env={**os.environ, "WINEPATH": str(BUILD / "lib")})
            output.seek(0)
            printed = output.read()
        self.assertEqual(done.returncode, 0, f"{' '.join(map(str, command))}\n{printed}")
        return printed

    def link(self, *library):
        self.call(*self.COMPILER, *STRICT, CONSUMER, "everything.c", *library, "-o", "program.exe")

    def test_the_static_library(self):
        self.link(BUILD / "lib/libtimecorr.a")

    def test_the_shared_library(self):
        self.link(self.SHARED)

    def test_the_one_file(self):
        self.link(f"-I{ROOT}/lib", ROOT / "lib/timecorr.c")

    def test_the_exports_are_the_public_symbols(self):
        self.assertIn("timecorr_init", EXPORTS)
        self.assertEqual(self.exports(), EXPORTS)


class Posix(Programs):
    COMPILER = [ROOT / "tests/systems/zig-cc", CACHE / "zig-0.15.2/bin/zig", TARGET]
    SHARED = BUILD / ("lib/libtimecorr.dylib" if "macos" in TARGET else "lib/libtimecorr.so")

    def exports(self):
        if "macos" in TARGET:
            symbols = self.call("llvm-nm", "--extern-only", "--defined-only", self.SHARED)
            return set(re.findall(r" _([a-z]\w+)", symbols))
        symbols = self.call("llvm-nm", "--dynamic", "--defined-only", self.SHARED)
        return set(re.findall(r" [^A] ([a-z]\w+)", symbols))

    def test_clang_tidy_and_the_analyser(self):
        # tests/harness/lint sees these files only as Linux compiles them.
        search = self.call(*self.COMPILER, "-E", "-v", "-xc", "/dev/null")
        includes = [f"-isystem{path}" for path in re.findall(r"(?m)^ (\S*/libc/\S+)$", search)]
        self.call("clang-tidy", "--quiet", "--checks=clang-analyzer-*,"
                  "-clang-analyzer-security.insecureAPI.DeprecatedOrUnsafeBufferHandling",
                  *ROOT.glob("lib/os/posix/*.c"), "--", f"--target={TRIPLET}", "-nostdlibinc",
                  *includes, f"-I{ROOT}/include", f"-I{ROOT}/lib", "-include", "config.h")


class Windows(Programs):
    COMPILER = ["x86_64-w64-mingw32-gcc"]
    SHARED = BUILD / "lib/libtimecorr.dll.a"
    DLL = BUILD / "lib/libtimecorr-1.dll"

    def assert_works(self):
        # Wine can exit with 0 for a program that it did not run.
        self.assertRegex(self.call(WINE, "program.exe"), r"(?m)^\d+\.\d+\.\d+$")

    def link(self, *library):
        super().link(*library)
        self.assert_works()
        self.assertEqual(self.exports("program.exe"), set())

    def exports(self, file=DLL):
        return set(re.findall(r"Name: (\w+)", self.call("llvm-readobj", "--coff-exports", file)))

    def imports(self, file):
        return set(re.findall(r"(?:Name|Symbol): (\S+)",
                              self.call("llvm-readobj", "--coff-imports", file)))

    def test_the_dll_needs_only_windows_own(self):
        self.assertEqual({name for name in self.imports(self.DLL) if name.endswith(".dll")},
                         {"KERNEL32.dll", "msvcrt.dll"})

    def link_by_clang_cl(self, arguments, objects):
        # clang-cl rejects MinGW's headers, so wine's stand in for Microsoft's.
        include = CACHE / "wine-headers/usr/include/wine/wine"
        lib = CACHE / "wine-headers/usr/lib/x86_64-linux-gnu/wine/x86_64-windows"
        self.call("clang", "--driver-mode=cl", "/c", "/O2", "/GS-", "/W4", "/WX",
                  f"/I{ROOT}/include", "-imsvc", include / "windows", "-imsvc", include / "msvcrt",
                  *arguments, CONSUMER, "everything.c")
        # Microsoft's start-up code has atexit, and wine's has not.
        self.call("lld-link", "/nodefaultlib", "/subsystem:console", "/out:program.exe",
                  "/alternatename:__imp_atexit=__imp__crt_atexit",
                  "consumer.obj", "everything.obj", *objects,
                  *(lib / f"lib{name}.a" for name in ("ucrtbase", "kernel32", "winecrt0")))

    def test_clang_cl_builds_the_one_file(self):
        self.link_by_clang_cl(["-DTIMECORR_API=", f"/I{ROOT}/lib", "--", ROOT / "lib/timecorr.c"],
                              ["timecorr.obj"])
        self.assert_works()

    def test_clang_cl_gets_the_inline_calls_through_the_dll(self):
        self.link_by_clang_cl(["--"], [self.SHARED])
        self.assertIn("rdtsc", self.call("llvm-objdump", "--disassemble", "consumer.obj"))
        self.assertIn("timecorr_view_1", self.imports("program.exe"))
        self.assert_works()

    def test_the_command_on_linux_converts_a_stream(self):
        printed = self.call(WINE, BUILD / "tests/systems/stream.exe", "stream")
        stamps = [list(map(int, line.split())) for line in re.findall(r"(?m)^[\d ]+$", printed)]
        self.assertEqual(len(stamps), 300)
        for clock, column in ("monotonic", 1), ("realtime", 3):
            lines = self.call(ROOT / "build-tests/gcc/tools/timecorr", "convert", "--timeline",
                              "stream", "--from", "ticks", "--to", clock, "--as", "ns", "--error",
                              text="".join(f"{stamp[0]}\n" for stamp in stamps)).splitlines()
            self.assertEqual(len(lines), len(stamps), lines)
            bounds = []
            for line, stamp in zip(lines, stamps):
                ns, bound = map(int, re.findall(r"\d+", line))
                self.assertLessEqual(stamp[column] - bound, ns, line)
                self.assertLessEqual(ns, stamp[column + 1] + bound, line)
                bounds.append(bound)
            self.assertLess(sorted(bounds)[len(bounds) // 2], 5000)


unittest.main(argv=[sys.argv[0], "Windows" if TARGET == "windows" else "Posix"], verbosity=2)
