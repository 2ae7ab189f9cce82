"""Builds and runs the tests: by default the native suites, built with gcc."""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Callable

import jobs
import systems
from tally import Program, Tally

Job = Callable[[], list[Program]]

NATIVE_PACKAGES = """binutils gcc groff-base libc6-dev libcmocka-dev liblua5.4-dev libpcre2-dev
    libyajl-dev meson ninja-build pkg-config strace tzdata valgrind""".split()
OTHER_PACKAGES = """abigail-tools clang clang-format clang-tidy cmake cpio
    debian-archive-keyring device-tree-compiler g++ gcc-aarch64-linux-gnu gcc-arm-linux-gnueabihf
    gcc-i686-linux-gnu gcc-riscv64-linux-gnu gcc-s390x-linux-gnu git libc6-dev-arm64-cross
    libc6-dev-armhf-cross libc6-dev-i386-cross libc6-dev-riscv64-cross libc6-dev-s390x-cross
    libclang-rt-dev libvulkan-dev llvm make mesa-vulkan-drivers
    musl-tools mypy nodejs openjdk-17-jdk-headless python3-dev
    qemu-system-arm qemu-system-misc qemu-system-x86 qemu-user runsc shellcheck
    trace-cmd xz-utils""".split()
CROSS = ["aarch64", "armhf", "riscv64", "i386", "x86_64", "musl"]
LINT = ["tidy", "analyser", "format", "layers", "shell", "python"]


def all_jobs() -> dict[str, Job]:
    plain = ["--no-suite", "packaging"]
    sanitized = [*plain, "--no-suite", "no-sanitizer", "--timeout-multiplier", "4"]
    # These do not depend on threads or on the backend, so gcc's job and clang's asan suffice.
    once = ["--no-suite", "simulated", "--no-suite", "fuzz", "--no-suite", "own-build"]
    # The command has no threads, and asan runs clang's build of the command and the examples.
    no_tool = [*once, "--no-suite", "tool"]
    native = {"gcc": plain, "asan": sanitized, "tsan": sanitized + no_tool,
              "clang": [*plain, *no_tool, "--no-suite", "examples"], "generic": plain + once}
    # Jobs start in this order. The long ones come first, so that none runs alone at the end.
    return {
        **{f"lint-{check}": partial(jobs.lint, check) for check in LINT},
        **{name: partial(jobs.meson_tests, name, name, *native[name]) for name in native},
        **systems.JOBS,
        "packaging": partial(jobs.meson_tests, "packaging", "gcc", "--suite", "packaging"),
        **{f"build-{name}": partial(jobs.meson_tests, "package", name, "--suite", "package")
           for name in CROSS},
        **{row.name: row.run for row in jobs.read_rows()},
        "jit-in-guest": lambda: [jobs.execute("jit", "tests/examples/jit-in-guest")],
        "clock-in-guest": lambda: [jobs.execute("clock", "tests/tool/in-guest", "guest_clock.py",
                                                "/bin/stty", "/bin/dmesg")],
        "advice-in-guest": lambda: [jobs.execute("advice", "tests/tool/in-guest", "guest_advice.py",
                                                 "/bin/cat", "/bin/mkdir", "/bin/mount",
                                                 "/bin/sleep", "/usr/bin/trace-cmd")],
        "perfetto": lambda: [jobs.execute("perfetto", "tests/examples/perfetto")],
        "harness": lambda: [jobs.execute("selftest", sys.executable, "-B",
                                         "tests/harness/selftest.py")],
    }


def install(packages: list[str]) -> None:
    # Ubuntu has a perf package for each kernel, so there its tests skip unless it is present.
    release = Path("/etc/os-release")
    if release.exists() and "ID=debian" in release.read_text().split():
        packages = [*packages, "linux-perf"]
    helper = jobs.ROOT / "tests/harness/packages.sh"
    if subprocess.run(["sh", "-c", '. "$0" && need_packages "$@"', helper, *packages]).returncode:
        sys.exit("tests/run: the packages above could not be installed")


def run(tally: Tally, name: str, job: Job) -> None:
    start = time.monotonic()
    try:
        programs = job()
    except (OSError, LookupError, ValueError) as error:
        programs = [Program("harness", str(error), 1)]
    tally.report(name, programs, time.monotonic() - start)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/run", description=__doc__)
    parser.add_argument("--all", action="store_true",
                        help="add clang, sanitizers, packaging, cross builds, guests and lint")
    parser.add_argument("--list", action="store_true", help="name the jobs of --all")
    parser.add_argument("--verbose", action="store_true", help="show what passing tests print")
    parser.add_argument("job", nargs="*", help="run only these jobs; shell patterns work")
    arguments = parser.parse_args()
    known = all_jobs()
    if arguments.list:
        print(*known, sep="\n")
        return 0
    patterns = ["*"] if arguments.all else arguments.job or ["gcc"]
    for pattern in patterns:
        if not any(fnmatch(name, pattern) for name in known):
            parser.error(f"no job is called {pattern}; see --list")
    chosen = [name for name in known if any(fnmatch(name, pattern) for pattern in patterns)]
    install(NATIVE_PACKAGES + (OTHER_PACKAGES + systems.PACKAGES if chosen != ["gcc"] else []))

    tally = Tally(arguments.verbose)
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        for started in [pool.submit(run, tally, name, known[name]) for name in chosen]:
            started.result()
    finally:
        pool.shutdown(cancel_futures=True)
    return tally.finish()


if __name__ == "__main__":
    sys.exit(main())
