"""Copies of only some parts, and copies under other names, as lib/amalgamate.py writes them."""

import re
import sys
import unittest

from common import AMALGAMATE, CONSUMER, ROOT, STRICT, Case

EXPORTS = set(re.findall(r"^\t(timecorr_\w+);", (ROOT / "lib/libtimecorr.map").read_text(), re.M))
CALLS = {"clock": "init|release|version|view_1|ticks.*|frequency|ns_to_ticks|now.*",
         "perf": "perf_.*|tsc_.*", "thread": "thread_time|instructions",
         "timeline": "sync|convert.*|cursor_.*|timeline_.*|clock_.*|free", "probe": "probe"}
SUITES = {"clock": ["live/clocks"], "perf": ["live/perf"], "thread": ["live/thread_time"],
          "timeline": ["live/timeline", "series/calls"], "probe": ["live/tracer"]}
SUPPORT = [ROOT / f"tests/support/{name}.c" for name in ("test", "linux", "comm", "bracket")]
RELEASE = re.search(r"version: '(.*)'", (ROOT / "meson.build").read_text())[1]


class Parts(Case):
    def check(self, asked, expected):
        """Builds a choice of parts and runs their suites. It gives its lines, code and data."""
        self.call(*AMALGAMATE, "--parts", asked, ".")
        self.call("gcc", *STRICT, "-O2", "-c", "timecorr.c")
        self.call("clang", *STRICT, "-fsyntax-only", "timecorr.c")
        self.call("clang", *STRICT, "-fsyntax-only", "-DTIMECORR_OS_POSIX", "timecorr.c")
        self.call("g++", *STRICT, "-fsyntax-only", "-xc++", "-include", "timecorr.hpp", "/dev/null")
        calls = {name for name in EXPORTS for part in expected.split()
                 if re.fullmatch(f"timecorr_({CALLS[part]})", name)}
        self.assertEqual(self.globals("timecorr.o"), calls)
        self.assertNotIn("timecorr", self.call("nm", "--undefined-only", "timecorr.o"))
        header = re.sub(r"(?s)/\*.*?\*/", "", (self.work / "timecorr.h").read_text())
        self.assertEqual(set(re.findall(r"\w+", header)) & EXPORTS, calls)
        for suite in (suite for part in expected.split() for suite in SUITES[part]):
            self.run_suite(suite)
        lines = (self.work / "timecorr.c").read_text().count("\n")
        code, data, zeroes = map(int, self.call("size", "timecorr.o").splitlines()[1].split()[:3])
        print(f"{asked}: {lines} lines, {code} bytes of code and {data + zeroes} of data",
              file=sys.stderr)
        return lines, code, data + zeroes

    def run_suite(self, suite):
        twin = [ROOT / "tests/series/twin.c"] * suite.startswith("series/")
        self.call("gcc", "-D_GNU_SOURCE", f'-DPROJECT_VERSION="{RELEASE}"', "-DCONVERSIONS=100000",
                  "-I.", f"-I{ROOT}/tests/support", ROOT / f"tests/{suite}.c", *SUPPORT, *twin,
                  "timecorr.o", "-lcmocka", "-osuite")
        self.assertIn("[       OK ]", self.call("./suite"))

    def test_clock(self):
        lines, code, data = self.check("clock", "clock")
        self.assertLessEqual(lines, 4000)
        self.assertLessEqual(code, 32000)
        self.assertLessEqual(data, 64000)
        self.assert_has_no_perf()

    def test_perf(self):
        self.assertLessEqual(self.check("clock,perf", "clock perf")[0], 5500)

    def test_thread_brings_what_it_needs(self):
        self.check("thread", "clock perf thread")

    def test_timeline(self):
        self.check("timeline", "clock timeline")
        self.assert_has_no_perf()

    def test_perf_and_timeline(self):
        self.check("timeline, perf", "clock perf timeline")

    def test_probe_brings_all(self):
        self.check("probe", " ".join(CALLS))
        self.assertEqual(self.globals("timecorr.o"), EXPORTS)

    def assert_has_no_perf(self):
        (self.work / "perf.c").write_text("""#include <errno.h>
            #include "timecorr.h"
            int main(void) {
                int result = timecorr_init(TIMECORR_INIT_PERF);
                timecorr_release();
                return result != -ENOSYS || timecorr_now(TIMECORR_PERF) != 0;
            }""")
        self.call("gcc", *STRICT, "perf.c", "timecorr.o")
        self.call("./a.out")

    def test_an_unknown_part_is_named_beside_the_known_ones(self):
        for parts, unknown in ("clock,timelines", "timelines"), ("", ""), ("clock,", ""):
            self.assertIn(f"no part is called '{unknown}'; the parts are {', '.join(CALLS)}",
                          self.call(*AMALGAMATE, "--parts", parts, "out", fails=True))
        self.assertFalse((self.work / "out").exists())


class Prefix(Case):
    def test_two_copies_link_into_one_program_and_share_nothing(self):
        # Each takes its own source of ticks, which one copy alone would refuse.
        for name, parts, flags in ("one_", "timeline", "0"), ("two_", "clock", "2"):
            self.call(*AMALGAMATE, "--prefix", name, "--parts", parts, name)
            (self.work / name / "user.cc").write_text(f"""#include "timecorr.hpp"
                extern "C" bool {name}works() {{
                    uint64_t (*exported)(timecorr_clock) = timecorr_now;
                    return timecorr_init({flags}) == 0 && exported(TIMECORR_TAI) != 0 &&
                           timecorr::system_clock::now().time_since_epoch().count() != 0;
                }}
                uint64_t {name}stamp() {{ return timecorr_ticks(); }}""")
            self.call("gcc", *STRICT, "-c", f"{name}/timecorr.c", f"-o{name}.o")
            self.call("g++", *STRICT, "-c", f"{name}/user.cc", f"-o{name}user.o")
            self.assertEqual({symbol[:13] for symbol in self.globals(f"{name}.o")},
                             {f"{name}timecorr_"})
            self.assertIn("timecorr_inline_ticks", self.call("nm", f"{name}user.o"))
        shared = self.globals("one_user.o") & self.globals("two_user.o")
        self.assertEqual({symbol for symbol in shared if "timecorr" in symbol}, set())
        (self.work / "main.c").write_text(
            "#include <timecorr.h>\nbool one_works(void), two_works(void);\n"
            "#define main consume\n" + CONSUMER.read_text() + "#undef main\n"
            "int main(void) { return one_works() && two_works() ? consume() : 9; }\n")
        self.call("gcc", *STRICT, "-Ione_", "main.c", "one_.o", "one_user.o", "two_.o",
                  "two_user.o", "-lstdc++")
        self.assert_works("./a.out")

    def test_a_copy_that_lacks_parts_cannot_stand_in_for_the_library(self):
        self.call(*AMALGAMATE, "--parts", "clock", ".")
        self.call("gcc", "-shared", "-fPIC", "timecorr.c")
        self.assertIn("timecorr_init", self.call("nm", "a.out"))
        self.assertNotIn("timecorr", self.call("nm", "--dynamic", "a.out"))

    def test_two_copies_in_one_file_are_an_error(self):
        self.call(*AMALGAMATE, "--prefix", "one_", ".")
        headers = ["timecorr.h", ROOT / "include/timecorr.h"]
        for first, second in headers, headers[::-1]:
            self.assertIn("two copies", self.call("gcc", "-E", "-include", first, second,
                                                  "-o/dev/null", fails=True))

    def test_a_prefix_must_start_a_name(self):
        for prefix in "9x", "my-", "":
            self.assertIn("cannot start a name",
                          self.call(*AMALGAMATE, "--prefix", prefix, "out", fails=True))


unittest.main(verbosity=2)
