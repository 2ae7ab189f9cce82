"""The jobs for systems other than Linux, and the packages that they need."""

import shutil
import sys
from functools import partial
from typing import Callable

import jobs
from tally import SKIPPED_STATUS, Program

PACKAGES = ["g++-mingw-w64-x86-64-posix", "gcc-mingw-w64-x86-64-win32", "lld", "wine", "wine64"]
LINKED = ["aarch64-macos", "x86_64-macos", "aarch64-freebsd", "x86_64-freebsd", "x86_64-netbsd"]


def programs(configuration: str) -> Program:
    return jobs.execute("programs", sys.executable, "-B", "tests/systems/programs.py", configuration)


def windows() -> list[Program]:
    done = [jobs.build("gcc", "tools/timecorr"), *jobs.meson_tests("windows", "windows")]
    return done if any(step.name == "build" and step.status for step in done) \
        else [*done, programs("windows"),
              jobs.execute("cl", sys.executable, "-B", "tests/systems/cl.py")]


def with_zig(job: Callable[[], list[Program]]) -> list[Program]:
    if not shutil.which("micromamba"):
        return [Program("zig", "zig is fetched with micromamba, which is not installed",
                        SKIPPED_STATUS)]
    return job()


def wasi() -> list[Program]:
    return [jobs.execute("wasi", "tests/systems/wasi/run")]


def link(configuration: str) -> list[Program]:
    built = jobs.build(configuration)
    return [built] if built.status else [built, programs(configuration)]


JOBS: dict[str, Callable[[], list[Program]]] = {
    "windows": windows,
    "posix": partial(jobs.meson_tests, "posix", "posix"),
    **{f"link-{name}": partial(with_zig, partial(link, name)) for name in LINKED},
    "wasi": partial(with_zig, wasi),
}
