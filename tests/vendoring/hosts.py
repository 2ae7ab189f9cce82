"""The one file under the flags, macros and headers that hosts really have."""

import re
import unittest

from common import MINGW, ROOT, STRICT, WINE, ZIG_TARGETS, Written

STRICT_POSIX = ["-D_POSIX_C_SOURCE=200809L", "-D_XOPEN_SOURCE=700"]
PERF = """#include "timecorr.h"
#include <stdio.h>
int main(void) { printf("%d\\n", timecorr_init(TIMECORR_INIT_PERF)); }"""


class Hosts(Written):
    def test_musl_needs_no_kernel_headers_for_perf(self):
        (self.work / "kernel.c").write_text("#include <linux/types.h>\n")
        self.call("musl-gcc", "-E", "kernel.c", fails=True)
        (self.work / "perf.c").write_text(PERF)
        results = []
        for compiler in "gcc", "musl-gcc":
            self.call(compiler, *STRICT, "-c", "timecorr.c")
            self.call(compiler, "perf.c", "timecorr.o")
            results.append(self.call("./a.out"))
        self.assertEqual(results[0], results[1])
        self.call("musl-gcc", "program.c", "timecorr.o")
        self.assert_works("./a.out")

    def test_our_declarations_of_perf_are_the_kernels(self):
        ours = re.sub(r"(?s)/\*.*?\*/", "", (ROOT / "lib/os/linux/perf_event.h").read_text())
        shown = [f'printf("{name} %lx\\n", (unsigned long){name});'
                 for name in re.findall(r"(?:\t|#define )(PERF_\w+) ", ours)]
        for tag, body in re.findall(r"(?s)(struct \w+) \{(.*?)\}", ours):
            for member in re.findall(r"\b(?!unused|unsigned)([a-z]\w+)(?: : 1)?[,;]", body):
                shown.append(f"""{{ static {tag} one; one.{member}--; printf("{member}:");
                    for (unsigned i = 0; i < sizeof(one); i++)
                        if (((char *)&one)[i]) printf(" %u=%hhx", i, ((char *)&one)[i]); }}""")
        self.assertGreater(len(shown), 40)
        (self.work / "show.c").write_text('#include <stdio.h>\n#include "os/linux/perf_event.h"\n'
                                          f"int main(void) {{ {' '.join(shown)} }}")
        for compiler, emulator in (("gcc", "env"), ("i686-linux-gnu-gcc", "qemu-i386"),
                                   ("s390x-linux-gnu-gcc", "qemu-s390x")):
            layouts = []
            for kernels in [], ["-include", "linux/perf_event.h"]:
                self.call(compiler, "-static", f"-I{ROOT}/lib", *kernels, "show.c")
                layouts.append(self.call(emulator, "./a.out"))
            self.assertEqual(layouts[0], layouts[1], compiler)

    def test_a_hosts_own_switches_change_nothing(self):
        def code(*macros):
            return self.call("gcc", "-E", "-P", *macros, "timecorr.c")

        self.assertTrue(code() == code(
            "-DSYSTEM_POSIX", "-DSYSTEM_WINDOWS", "-DBACKEND_GENERIC", "-DBACKEND_ARM", "-DDEBUG",
            "-DNDEBUG", "-DHAVE_CONFIG_H", "-Dlikely(x)=(x)", *STRICT_POSIX))

    def test_strict_posix_on_macos_and_the_bsds(self):
        # The numbers stand in the header only where these macros hide the names.
        (self.work / "errors.c").write_text("""#include <errno.h>
            #include "timecorr.h"
            const int errors[] = { TIMECORR_ENODATA, TIMECORR_ESHUTDOWN };
            #ifndef STRICT
            _Static_assert(TIMECORR_ESHUTDOWN == ESHUTDOWN, "");
            #ifndef ENODATA
            _Static_assert(TIMECORR_ENODATA == ENOATTR, "");
            #endif
            #endif""")
        for target in ZIG_TARGETS:
            with self.subTest(target):
                self.call(*self.zig(target), *STRICT, "-c", "errors.c")
                for macro in STRICT_POSIX:
                    self.call(*self.zig(target), *STRICT, "-DSTRICT", macro, "-c", "errors.c")
                self.call(*self.zig(target), *STRICT, *STRICT_POSIX, "-O0", "-c", "timecorr.c")

    def test_windows_h_may_be_forced_in(self):
        self.call(f"{MINGW}-gcc", *STRICT, "-include", "windows.h", "program.c", "timecorr.c")
        self.assert_works(WINE, "./a.exe")


unittest.main(verbosity=2)
