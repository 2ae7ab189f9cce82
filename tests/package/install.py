"""Every way to take the library in, each ending with a consumer that runs, outside the checkout."""

import functools
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCRATCH = tempfile.TemporaryDirectory(prefix="timecorr-install-")
WORK = Path(SCRATCH.name).resolve()
PREFIX, STAGE, CONSUMER = WORK / "prefix", WORK / "stage", WORK / "consumer"
LIBDIR = "lib/x86_64-linux-gnu"  # any folder of this depth will do
STRICT = ["-O2", "-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"]
# Nothing of the build that runs this test, or of the user's git, may leak in.
ENVIRONMENT = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
ENVIRONMENT |= {"GIT_CONFIG_GLOBAL": os.devnull, "LC_ALL": "C.UTF-8"}
INSTALLED = {"PKG_CONFIG_LIBDIR": f"{PREFIX}/{LIBDIR}/pkgconfig",
             "LD_LIBRARY_PATH": f"{PREFIX}/{LIBDIR}"}


def setUpModule():
    unittest.addModuleCleanup(SCRATCH.cleanup)
    shutil.copytree(ROOT / "tests/package/consumer", CONSUMER)


def run(*command, **variables):
    if not shutil.which(command[0]) and isinstance(command[0], str):
        raise unittest.SkipTest(f"{command[0]} is not installed")
    done = subprocess.run(command, cwd=WORK, env=ENVIRONMENT | variables, capture_output=True,
                          text=True)
    if done.returncode:
        raise AssertionError(f"{shlex.join(map(str, command))}: status {done.returncode}\n"
                             f"{done.stdout}{done.stderr}")
    return done.stdout.strip()


def introspect(build, what):
    return json.loads((build / f"meson-info/intro-{what}.json").read_text())


def files_under(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if not path.is_dir()}


@functools.cache
def repository():
    """The working tree as one commit, so that what is not yet committed is tested too."""
    def unwanted(directory, names):
        return [name for name in names if Path(directory) == ROOT
                and (name in (".git", "build-tests") or (ROOT / name / "meson-info").exists())]

    copy = shutil.copytree(ROOT, WORK / "repository", ignore=unwanted)
    git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, "init")
    run(*git, "add", "--all")
    run(*git, "commit", "--message=Snapshot")
    return copy


@functools.cache
def bare_build():
    run("meson", "setup", "bare", repository(), "--auto-features=disabled", "--prefix=/usr",
        "--libdir=lib", "--buildtype=plain", "--werror")
    return WORK / "bare"


def version():
    return introspect(bare_build(), "projectinfo")["version"]


@functools.cache
def install():
    """Installs a release tarball under STAGE, then for real, and removes all it was built from."""
    run("meson", "dist", "-C", bare_build(), "--no-tests", "--formats=gztar")
    name = f"libtimecorr-{version()}"
    run("tar", "-xf", bare_build() / f"meson-dist/{name}.tar.gz")
    run("meson", "setup", "release", name, f"--prefix={PREFIX}", f"--libdir={LIBDIR}",
        "--buildtype=release", "--werror", "-Dtests=disabled", "-Dexamples=disabled")
    run("meson", "install", "-C", "release", DESTDIR=str(STAGE))
    assert not PREFIX.exists(), "DESTDIR was ignored"
    run("meson", "install", "-C", "release")
    shutil.rmtree(WORK / "release")
    shutil.rmtree(WORK / name)


def library_files(libdir):
    headers = {f"include/{name}" for name in files_under(ROOT / "include") if ".h" in name}
    endings = ["a", "so", "so.1", f"so.{version()}"]
    return {*headers, f"{libdir}/pkgconfig/libtimecorr.pc",
            *(f"{libdir}/cmake/timecorr/timecorr-config{part}.cmake" for part in ("", "-version")),
            *(f"{libdir}/libtimecorr.{ending}" for ending in endings)}


class Case(unittest.TestCase):
    def assert_works(self, program, shared, **variables):
        self.assertEqual(run(program, **variables), version())
        self.assertEqual("[libtimecorr.so.1]" in run("readelf", "--dynamic", program), shared)

    def assert_builds_the_library_alone(self, build, *others):
        self.assertEqual({target["name"] for target in introspect(build, "targets")},
                         {"timecorr", "timecorr-small", *others})


class Installed(Case):
    def setUp(self):
        install()

    def compile(self, *command, static=False, variables=INSTALLED):
        flags = run("pkg-config", "--cflags", "--libs", *["--static"] * static, "libtimecorr",
                    **variables)
        program = WORK / self.id()
        run(*command, *STRICT, *["-static"] * static, CONSUMER / "consumer.c", "-o", program,
            *shlex.split(flags))
        self.assert_works(program, shared=not static, **variables)

    def test_the_files(self):
        manual = {"share/man/man1/timecorr.1", "share/man/man3/timecorr.3"}
        self.assertLessEqual(library_files(LIBDIR) | manual, files_under(PREFIX))
        self.assertEqual(run("pkg-config", "--modversion", "libtimecorr", **INSTALLED), version())

    def test_the_command(self):
        self.assertIn(version(), run(PREFIX / "bin/timecorr", "--version", **INSTALLED))

    def test_c99_with_gcc(self):
        self.compile("gcc", "-std=c99")

    def test_c99_with_clang(self):
        self.compile("clang", "-std=c99")

    def test_cxx11_with_gcc(self):
        self.compile("g++", "-std=c++11", "-xc++")

    def test_cxx11_with_clang(self):
        self.compile("clang++", "-std=c++11", "-xc++")

    def test_without_inline_code(self):
        self.compile("gcc", "-std=c99", "-DTIMECORR_NO_INLINE")

    def test_with_a_copy_relocation(self):
        self.compile("gcc", "-std=c99", "-fno-pie", "-no-pie")

    def test_static(self):
        self.compile("gcc", "-std=c99", static=True)

    def test_destdir(self):
        staged = STAGE / PREFIX.relative_to("/")
        self.assertEqual(files_under(STAGE),
                         {str(PREFIX.relative_to("/") / name) for name in files_under(PREFIX)})
        for name in files_under(STAGE):
            self.assertNotIn(bytes(STAGE), (STAGE / name).read_bytes(), name)
        self.compile("gcc", variables={"PKG_CONFIG_SYSROOT_DIR": str(STAGE),
                                       "PKG_CONFIG_LIBDIR": f"{staged}/{LIBDIR}/pkgconfig",
                                       "LD_LIBRARY_PATH": f"{staged}/{LIBDIR}"})

    def test_cmake(self):
        run("cmake", "-GNinja", "-S", CONSUMER, "-B", "cmake", **INSTALLED)
        run("cmake", "--build", "cmake")
        self.assert_works(WORK / "cmake/consumer", shared=True, **INSTALLED)

    def test_find_package_after_a_move(self):
        moved = shutil.copytree(PREFIX, WORK / "moved elsewhere", symlinks=True)
        run("cmake", "-GNinja", "-S", CONSUMER / "find-package", "-B", "found",
            f"-DCMAKE_PREFIX_PATH={moved}", "-DWANTED=1.0")
        run("cmake", "--build", "found")
        self.assertNotIn(str(PREFIX), (WORK / "found/build.ninja").read_text())
        self.assert_works(WORK / "found/shared", shared=True)
        self.assert_works(WORK / "found/static", shared=False)

    def test_find_package_refuses_an_older_release_than_asked_for(self):
        with self.assertRaisesRegex(AssertionError, "compatible with requested version"):
            run("cmake", "-GNinja", "-S", CONSUMER / "find-package", "-B", "too-old",
                f"-DCMAKE_PREFIX_PATH={PREFIX}", "-DWANTED=1.99")

    def test_ctypes(self):
        self.assertEqual(run(sys.executable, CONSUMER / "consumer.py", **INSTALLED), version())


class Subproject(Case):
    def build(self, kind):
        project = shutil.copytree(CONSUMER, WORK / f"parent-{kind}")
        (project / "subprojects").mkdir()
        (project / "subprojects/libtimecorr.wrap").write_text(
            f"[wrap-git]\nurl = {repository().as_uri()}\nrevision = HEAD\n"
            "[provide]\ndependency_names = libtimecorr\n")
        build = project / "build"
        run("meson", "setup", build, project, "--wrap-mode=forcefallback", "--werror",
            f"--default-library={kind}")
        run("ninja", "-C", build)
        self.assert_builds_the_library_alone(build, "consumer")
        self.assert_works(build / "consumer", shared=kind == "shared")

    def test_shared(self):
        self.build("shared")

    def test_static(self):
        self.build("static")


class LibraryAlone(Case):
    def check(self, build):
        self.assert_builds_the_library_alone(build)
        run("meson", "install", "-C", build, DESTDIR=str(build / "stage"))
        self.assertEqual(files_under(build / "stage/usr"), library_files("lib"))

    def test_native(self):
        self.check(bare_build())

    def test_for_android_it_loads_on_16_kib_pages(self):
        run("meson", "setup", "android", repository(), "--auto-features=disabled",
            "--buildtype=plain", "-Dc_args=-D__ANDROID__")
        run("ninja", "-C", "android")
        headers = run("readelf", "--wide", "--segments", "android/lib/libtimecorr.so")
        alignments = [int(line.split()[-1], 16) for line in headers.splitlines() if "LOAD" in line]
        self.assertGreaterEqual(min(alignments), 16384)

    def test_cross_with_only_a_compiler(self):
        triplet = run("aarch64-linux-gnu-gcc", "-dumpmachine")
        (WORK / "cross.ini").write_text(
            f"[binaries]\nc = '{triplet}-gcc'\nar = '{triplet}-ar'\nstrip = '{triplet}-strip'\n"
            "[host_machine]\nsystem = 'linux'\ncpu_family = 'aarch64'\ncpu = 'aarch64'\n"
            "endian = 'little'\n")
        run("meson", "setup", "cross", repository(), "--cross-file=cross.ini", "--werror",
            "--auto-features=disabled", "--prefix=/usr", "--libdir=lib")
        self.check(WORK / "cross")
        self.assertIn("AArch64", run("readelf", "--file-header", "cross/lib/libtimecorr.so"))


unittest.main()
