"""What the tests of this folder share."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
CONSUMER = ROOT / "tests/package/consumer/consumer.c"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "libtimecorr")
AMALGAMATE = [sys.executable, ROOT / "lib/amalgamate.py"]
ZIG_TARGETS = ["aarch64-macos", "x86_64-macos", "aarch64-freebsd", "x86_64-freebsd",
               "x86_64-netbsd"]
MINGW = "x86_64-w64-mingw32"
WINE = ROOT / "tests/systems/wine"
STRICT = ["-Wall", "-Wextra", "-Werror"]
VERSION = r"(?m)^\d+\.\d+\.\d+$"
# The user's git settings stay out, and so does ccache, which reorders options and loses AST dumps.
ENVIRONMENT = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "CCACHE_DISABLE": "1"}


class Case(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="timecorr-vendoring-")
        self.addCleanup(scratch.cleanup)
        self.work = Path(scratch.name).resolve()

    def call(self, *command, fails=False):
        """Runs a command in the scratch folder, and gives all that it printed."""
        if isinstance(command[0], str) and "/" not in command[0] and not shutil.which(command[0]):
            self.skipTest(f"{command[0]} is not installed")
        # Wine's own processes would keep a pipe open for seconds after the program has ended.
        with tempfile.TemporaryFile("w+") as output:
            status = subprocess.call(command, cwd=self.work, stdin=subprocess.DEVNULL, timeout=600,
                                     stdout=output, stderr=subprocess.STDOUT, env=ENVIRONMENT)
            output.seek(0)
            printed = output.read()
        self.assertEqual(status != 0, fails, f"{shlex.join(map(str, command))}\n{printed}")
        return printed

    def assert_works(self, *command):
        self.assertRegex(self.call(*command), VERSION)

    def globals(self, file):
        return set(self.call("nm", "--extern-only", "--defined-only", "-j", file).split())


class Written(Case):
    def setUp(self):
        super().setUp()
        self.call(*AMALGAMATE, ".")
        program = CONSUMER.read_text().replace("<timecorr.h>", '"timecorr.h"')
        (self.work / "program.c").write_text(program)

    def zig(self, target):
        if not any(CACHE.glob("zig-*/bin/zig")):
            self.call("micromamba", "--version")
            self.call(ROOT / "tests/harness/build", ZIG_TARGETS[0], "build.ninja")
        return [ROOT / "tests/systems/zig-cc", max(CACHE.glob("zig-*/bin/zig")), target]
