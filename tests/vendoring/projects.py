"""CMake and meson projects that take the library in."""

import shutil
import unittest

from common import CONSUMER, MINGW, ROOT, WINE, Case

# A host whose own settings and names could get in the way. It is C++ alone.
HOST = """cmake_minimum_required(VERSION 3.18)
project(host CXX)
set(CMAKE_C_STANDARD 90)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
add_compile_options($<1:-Werror> -Wall -Wextra -Wconversion -Wshadow -pedantic -Woverloaded-virtual)
include_directories(.)
add_executable(program program.cc)
{}
target_link_libraries(program PRIVATE timecorr::timecorr)
add_library(plugin MODULE program.cc)
target_link_libraries(plugin PRIVATE timecorr::timecorr)
install(TARGETS program timecorr EXPORT host)
install(EXPORT host DESTINATION cmake)
"""


class Vendored(Case):
    def setUp(self):
        super().setUp()
        for folder in ("include", "lib"):
            shutil.copytree(ROOT / folder, self.work / "libtimecorr" / folder)

    def build(self, lines):
        (self.work / "CMakeLists.txt").write_text(HOST.format(lines))
        (self.work / "program.cc").write_text("#include <timecorr.hpp>\n" + CONSUMER.read_text())
        (self.work / "os").mkdir()
        for name in ("config.h", "os/os.h"):
            (self.work / name).write_text("#error This is the host's own.\n")
        self.assertNotIn("Warning", self.call("cmake", "-GNinja", "-B", "build"))
        self.assertNotRegex(self.call("cmake", "--build", "build"), r"\.[ch](pp)?:\d+.*warning")
        self.assert_works("build/program")
        self.assertIn("timecorr_init", self.call("nm", "build/libplugin.so"))
        self.assertNotRegex(self.call("nm", "--dynamic", "build/libplugin.so"), " timecorr_")

    def test_add_subdirectory(self):
        self.build("add_subdirectory(libtimecorr/lib)")

    def test_a_hosts_warnings_are_no_errors_under_clang(self):
        self.call("clang", "--version")
        (self.work / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.18)\nproject(host C)\n"
            "add_compile_options(-Werror -Wswitch-enum -Wpadded)\n"
            "add_subdirectory(libtimecorr/lib)\n")
        self.call("cmake", "-GNinja", "-B", "build", "-DCMAKE_C_COMPILER=clang")
        self.assertIn("warning:", self.call("cmake", "--build", "build"))

    def test_a_dll_exports_none_of_it_and_needs_no_runtime_library(self):
        self.call(f"{MINGW}-gcc", "--version")
        (self.work / "plugin.c").write_text(
            "#include <timecorr.h>\nuint64_t stamp(void) { return timecorr_ticks_anchored(); }\n")
        (self.work / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.18)\nproject(host C)\n"
            "add_subdirectory(libtimecorr/lib)\nadd_library(plugin SHARED plugin.c)\n"
            "target_link_libraries(plugin PRIVATE timecorr::timecorr)\n")
        self.call("cmake", "-GNinja", "-B", "build", "-DCMAKE_SYSTEM_NAME=Windows",
                  f"-DCMAKE_C_COMPILER={MINGW}-gcc")
        self.call("cmake", "--build", "build")
        tables = self.call(f"{MINGW}-objdump", "-p", "build/libplugin.dll")
        self.assertRegex(tables, r"\] stamp\n")
        self.assertNotRegex(tables, "timecorr_|libgcc")

    def test_fetch_content(self):
        git = ["git", "-C", "libtimecorr", "-c", "user.name=test", "-c", "user.email=a@b.invalid"]
        self.call(*git, "init", "--initial-branch=main")
        self.call(*git, "add", "--all")
        self.call(*git, "commit", "--message=Snapshot")
        self.build("include(FetchContent)\n"
                   "FetchContent_Declare(timecorr GIT_TAG main SOURCE_SUBDIR lib\n"
                   f"  GIT_REPOSITORY {self.work.as_uri()}/libtimecorr)\n"
                   "FetchContent_MakeAvailable(timecorr)")


class Installed(Case):
    def configure(self, lines, *options, fails=False):
        (self.work / "CMakeLists.txt").write_text(
            f"cmake_minimum_required(VERSION 3.21)\nproject(host C)\n{lines}\n")
        return self.call("cmake", "-GNinja", "-B", "host", *options,
                         f"-DCMAKE_PREFIX_PATH={self.work}/prefix", fails=fails)

    def install(self, *options):
        self.call("meson", "setup", "build", ROOT, f"--prefix={self.work}/prefix", "--libdir=lib",
                  "--buildtype=plain", "--werror", "-Dunity=on", "-Dunity_size=1000", *options)
        self.call("meson", "install", "-C", "build")

    def assert_ships(self, *options):
        """A host installs its program with the shared library, and needs the prefix no more."""
        self.configure(f"""find_package(timecorr REQUIRED)
            add_executable(program "{CONSUMER}")
            target_link_libraries(program PRIVATE timecorr::timecorr)
            install(TARGETS program)
            install(IMPORTED_RUNTIME_ARTIFACTS timecorr::timecorr LIBRARY DESTINATION bin)
            if(NOT WIN32)
              set_target_properties(program PROPERTIES INSTALL_RPATH $ORIGIN)
              file(GENERATE OUTPUT soname CONTENT $<TARGET_SONAME_FILE_NAME:timecorr::timecorr>)
            endif()""", *options)
        self.call("cmake", "--build", "host")
        self.call("cmake", "--install", "host", "--prefix", self.work / "shipped")
        shutil.rmtree(self.work / "prefix")

    def test_a_unity_build_is_found_and_shipped(self):
        self.install()
        self.assertTrue((self.work / "prefix/include/timecorr.hpp").exists())
        version = self.call("prefix/bin/timecorr", "--version").split()[-1]
        requests = {"": True, "1": True, "1.0": True, f"{version} EXACT": True, "0.5...<2": True,
                    f"1.0...{version}": True, "OPTIONAL_COMPONENTS nonsense": True,
                    "0.5": False, "0": False, "1.99": False, "2": False, "1.0 EXACT": False,
                    "1.0...<1.1": False, f"1.0...<{version}": False, "0.1...0.9": False,
                    "1.99...2": False, "COMPONENTS nonsense": False}
        printed = self.configure("".join(
            f'find_package(timecorr {request} QUIET)\nmessage("{request}=${{timecorr_FOUND}}")\n'
            for request in requests))
        self.assertEqual({request: f"\n{request}=1\n" in printed for request in requests}, requests)
        self.assertIn("has no component nonsense",
                      self.configure("find_package(timecorr REQUIRED nonsense)", fails=True))

        self.assert_ships()
        self.assert_works("shipped/bin/program")
        self.assertEqual((self.work / "host/soname").read_text(), "libtimecorr.so.1")

    def test_the_dll_is_shipped(self):
        self.call(f"{MINGW}-gcc", "--version")
        (self.work / "cross.ini").write_text(
            f"[binaries]\nc = '{MINGW}-gcc'\nar = '{MINGW}-ar'\nstrip = '{MINGW}-strip'\n"
            "[host_machine]\nsystem = 'windows'\ncpu_family = 'x86_64'\ncpu = 'x86_64'\n"
            "endian = 'little'\n")
        self.install("--cross-file=cross.ini", "--auto-features=disabled")
        self.assert_ships("-DCMAKE_SYSTEM_NAME=Windows", f"-DCMAKE_C_COMPILER={MINGW}-gcc")
        self.assert_works(WINE, "shipped/bin/program.exe")


unittest.main(verbosity=2)
