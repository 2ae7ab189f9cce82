"""The files that lib/amalgamate.py writes, as C and C++ programs use them on each system."""

import json
import re
import shutil
import sys
import unittest

from common import AMALGAMATE, HERE, MINGW, ROOT, STRICT, WINE, Written

SOURCES = [f"-I{ROOT}/include", f"-I{ROOT}/lib", ROOT / "lib/timecorr.c"]
EMULATORS = {"aarch64-linux-gnu": "qemu-aarch64", "arm-linux-gnueabihf": "qemu-arm",
             "i686-linux-gnu": "qemu-i386", "riscv64-linux-gnu": "qemu-riscv64",
             "s390x-linux-gnu": "qemu-s390x", MINGW: WINE}
STRICT_CXX = [*STRICT, "-pedantic", "-Wconversion", "-Wold-style-cast", "-Wshadow"]


class Script(Written):
    def test_it_writes_three_files_and_the_same_each_time(self):
        self.call(*AMALGAMATE, "third party/timecorr")
        files = sorted((self.work / "third party/timecorr").iterdir())
        self.assertEqual([file.name for file in files],
                         ["timecorr.c", "timecorr.h", "timecorr.hpp"])
        for file in files:
            self.assertEqual(file.read_bytes(), (self.work / file.name).read_bytes())

    def test_mistakes_are_named_and_harm_nothing(self):
        for folder in ("include", "lib"):
            shutil.copytree(ROOT / folder, self.work / folder)
        script = [sys.executable, "lib/amalgamate.py"]
        for folder in ("include", "lib"):
            self.assertIn("own sources", self.call(*script, folder, fails=True))
        self.assertRegex(self.call(*script, "program.c", fails=True), r"^amalgamate.py: .*exists")
        (self.work / "lib/init.c").unlink()
        self.assertIn("init.c, which is missing", self.call(*script, "out", fails=True))
        self.assertFalse((self.work / "out").exists())


class C(Written):
    def assert_same_code(self, *compiler):
        """The preprocessor makes of the one file what it makes of the sources, but for linkage."""
        def code(*source):
            text = self.call(*compiler, "-E", "-P", "-DTIMECORR_AMALGAMATION=1", "-DTIMECORR_API=",
                             *source)
            return re.sub(r'\b(static|extern)\b|__attribute__\(\(visibility\("hidden"\)\)\)|\s', "",
                          text)
        self.assertTrue(code("timecorr.c") == code(*SOURCES))

    def test_the_bare_command(self):
        for compiler in ("gcc", "clang"):
            with self.subTest(compiler):
                self.assertEqual(self.call(compiler, "-Wall", "-Wextra", "program.c", "timecorr.c"),
                                 "")
                self.assert_works("./a.out")
                self.assert_same_code(compiler)

    def test_other_cpus_and_windows(self):
        for triplet, emulator in EMULATORS.items():
            with self.subTest(triplet):
                self.call(f"{triplet}-gcc", *STRICT, "program.c", "timecorr.c", "-static",
                          "-oa.exe")
                self.assert_works(emulator, "./a.exe")
                self.call("clang", f"--target={triplet}", *STRICT, "-fsyntax-only", "timecorr.c")
                self.assert_same_code(f"{triplet}-gcc")

    def test_windows_on_arm_links_with_its_counter(self):
        self.call(*self.zig("aarch64-windows-gnu"), *STRICT, "program.c", "timecorr.c", "-oa.exe")
        code = self.call("llvm-objdump", "--disassemble", "a.exe")
        self.assertIn("CNTVCT_EL0", code)
        self.assertIn("CNTFRQ_EL0", code)

    def test_the_generic_backend_can_be_forced(self):
        self.call("cc", *STRICT, "-DTIMECORR_ARCH_GENERIC", "program.c", "timecorr.c")
        self.assert_works("./a.out")
        self.assertNotIn("timecorr_x86", self.call("nm", "a.out"))

    def test_a_host_may_use_link_time_optimisation_and_intel_syntax(self):
        self.call("gcc", *STRICT, "-O2", "-flto=auto", "-masm=intel", "program.c", "timecorr.c")
        self.assert_works("./a.out")

    def test_a_build_that_cannot_work_gets_one_error(self):
        def errors(*command):
            return re.findall(r"error: (.*)", self.call(*command, "-fsyntax-only", fails=True))

        for compiler in ("gcc", "clang"):
            for options, advice in ((["-include", "stdio.h"], "on its own"),
                                    (["-D_GNU_SOURCE", "-include", "timecorr.h"], "on its own"),
                                    (["-xc++"], "as C"),
                                    (["-U__GNUC__", "-U__clang__"], "GCC, clang or")):
                with self.subTest(compiler, options=options):
                    found = errors(compiler, *options, "timecorr.c")
                    self.assertEqual([advice in error for error in found], [True], found)
        self.call("cc", *STRICT, "-D_GNU_SOURCE", "-include", "stdio.h", "-fsyntax-only",
                  "timecorr.c")

    def test_the_header_is_the_installed_one_and_has_only_our_names(self):
        def clang(headers, *options):
            (self.work / "only.c").write_text("".join(f'#include "{name}"\n' for name in headers))
            return self.call("clang", *options, "only.c")

        def names(*headers):
            tree = json.loads(clang(headers, "-fsyntax-only", "-Xclang", "-ast-dump=json"))
            nodes = [node for node in tree["inner"] if not node.get("isImplicit")]
            nodes += [value for node in nodes if node["kind"] == "EnumDecl"
                      for value in node["inner"]]
            return {*(node["name"] for node in nodes if "name" in node),
                    *re.findall(r"#define (\w+)", clang(headers, "-E", "-dM"))}

        ours = names("timecorr.h") - names("stdbool.h", "stddef.h", "stdint.h")
        self.assertLessEqual({"timecorr_init", "timecorr_info", "TIMECORR_TAI", "TIMECORR_H"}, ours)
        self.assertEqual({name for name in ours if not name.lower().startswith("timecorr_")},
                         {"perf_event_mmap_page", "timespec"})
        self.assertEqual(clang(["timecorr.h"], "-E", "-P").split(),
                         clang([ROOT / "include/timecorr.h"], "-E", "-P", "-DTIMECORR_API=").split())


class Cxx(Written):
    def test_the_clocks_and_the_owner(self):
        self.call("cc", "-c", "timecorr.c")
        for compiler in (["g++", "-std=c++11", "-fsanitize=address"],
                         ["clang++", "-std=c++20", "-fno-exceptions"]):
            with self.subTest(compiler[0]):
                self.call(*compiler, *STRICT_CXX, "-I.", HERE / "clocks.cc", "timecorr.o")
                self.assert_works("./a.out")

    def test_the_same_on_windows(self):
        self.call(f"{MINGW}-gcc", "-c", "timecorr.c")
        self.call(f"{MINGW}-g++-posix", "-std=c++11", *STRICT_CXX, "-I.", HERE / "clocks.cc",
                  "timecorr.o", "-static")
        self.assert_works(WINE, "./a.exe")

    def test_steady_clock_is_each_standard_librarys_own(self):
        # These programs cannot run here, so this reads which call the compiler makes.
        def assert_calls(call, *compiler, setting="", clock="steady"):
            (self.work / "now.cc").write_text(
                f'#include <chrono>\n{setting}\n#include "timecorr.hpp"\n'
                f"void stamp() {{ timecorr::{clock}_clock::now(); }}")
            self.call(*compiler, "-std=c++11", "-O1", "-DTIMECORR_NO_INLINE", "-S", "-emit-llvm",
                      "now.cc", "-o", "now.ll")
            self.assertRegex((self.work / "now.ll").read_text(), f"(call|invoke) .*@{call}")

        standard = "_ZNSt6chrono3_V212steady_clock3nowEv"
        assert_calls(r"timecorr_now_ordered\(i32 noundef 1\)", "clang++")
        # Two threads show an unordered read only while each has a CPU, and this always does.
        assert_calls(r"timecorr_now_ordered\(i32 noundef 0\)", "clang++", clock="system")
        assert_calls(standard, "clang++", setting="#undef _GLIBCXX_USE_CLOCK_MONOTONIC")
        assert_calls(standard, "clang++", setting="#define __APPLE__ 1")
        for target, clock in ("aarch64-macos", 7), ("x86_64-freebsd", 1):
            with self.subTest(target):
                assert_calls(rf"timecorr_now_ordered\(i32 noundef {clock}\)", *self.zig(target),
                             "-lc++")


unittest.main(verbosity=2)
