"""What the tests of the timecorr command share."""

import fcntl
import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import termios
import time
import unittest
import zlib
from pathlib import Path

TIMECORR = os.environ["TIMECORR"]
HANG = 60  # seconds; only a hang takes this long

# How far each clock of made_up_timeline() is ahead of the monotonic one, in the format's order.
# The monotonic clock shows 1767 s at 2026-01-31T12:00:00Z.
WALL = (1769860800 - 1767) * 10**9
AHEAD = {"ticks": 0, "monotonic_raw": 0, "monotonic": 0, "perf": 1800000, "boottime": 7 * 10**9,
         "realtime": WALL, "tai": WALL + 37 * 10**9}


def timecorr(*arguments, text=b"", without_perf=False, **options):
    wrapper = [os.environ["WITHOUT_PERF"]] if without_perf else []
    wrapper += ["--kill"] if without_perf == "kill" else []
    options.setdefault("stdout", subprocess.PIPE)
    return subprocess.run([*wrapper, TIMECORR, *map(str, arguments)], input=text, check=False,
                          stderr=subprocess.PIPE, timeout=HANG, **options)


def skip_for_want_of(need, why):
    """As its namesake in C."""
    allowed = os.environ.get("TEST_MAY_SKIP")
    if allowed is not None and need not in allowed.split(","):
        raise AssertionError(f"may not skip for want of {need}: {why}")
    raise unittest.SkipTest(f"for want of {need}: {why}")


def need_perf_clock():
    answer = json.loads(timecorr("probe", "--json").stdout)["features"]["perf_clock"]
    if not answer["present"]:
        skip_for_want_of("perf", answer["why"])


def need(program):
    if not shutil.which(program):
        skip_for_want_of(program, f"{program} is not installed")


def made_up_timeline(first_s=1760, last_s=1780, ahead=AHEAD, raw_ppm=0):
    """A block as docs/format.md has it, so that results do not depend on this machine's uptime."""
    anchors = b""
    for second in range(first_s, last_s + 1):
        values = [second * 10**9 + offset for offset in ahead.values()]
        values[0] = values[1] = values[1] + (second - first_s) * 1000 * raw_ppm
        anchors += struct.pack("<7Q72xQ", *values, 0b101)
    block = b"TIMECORR" + struct.pack("<2I", 1, 220 + len(anchors))
    block += struct.pack("<6I5Q16sI116x", zlib.crc32(block), len(anchors) // 136, 0, 0, 0, 0, 10**9,
                         0, 0, 1, 0, b"a made-up boot", 1) + anchors
    return block + struct.pack("<I", zlib.crc32(block))


def seconds(ns, decimals=9):
    return f"{ns // 10**9}.{ns % 10**9:09}"[: decimals - 9 or None]


def blocks_of(data):
    """The whole blocks at the start of a timeline's file."""
    blocks = []
    while 0 < (size := int.from_bytes(data[12:16], "little")) <= len(data):
        blocks.append(data[:size])
        data = data[size:]
    return blocks


class Case(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.timeline = self.folder / "run.timeline"

    def record(self, *command, **options):
        return timecorr("record", "-o", self.timeline, "--", *command, **options)

    def start(self, *arguments, **options):
        for stream in "stdin", "stdout", "stderr":
            options.setdefault(stream, subprocess.PIPE)
        process = subprocess.Popen([TIMECORR, *map(str, arguments)], **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def send(self, process, data):
        """Returns once the process has read it."""
        process.stdin.write(data)
        process.stdin.flush()
        while any(fcntl.ioctl(process.stdin, termios.FIONREAD, bytes(4))):
            self.assertIsNone(process.poll())
            time.sleep(0.001)

    def wait_for(self, condition):
        deadline = time.monotonic() + HANG
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def output(self, result):
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def assert_fails(self, result, status, *words):
        self.assertEqual(result.returncode, status, result)
        self.assertTrue(result.stderr.startswith(b"timecorr: "), result.stderr)
        for word in words:
            self.assertIn(str(word), result.stderr.decode())


class MadeUp(Case):
    """Converts with made_up_timeline(), by default from the monotonic clock to the wall clock."""

    def setUp(self):
        super().setUp()
        self.timeline.write_bytes(made_up_timeline())

    def convert(self, options, text, clocks="--from monotonic --to realtime", **more):
        return timecorr("convert", "--timeline", self.timeline, *clocks.split(), *options.split(),
                        text=text if isinstance(text, bytes) else text.encode("latin-1"), **more)

    def converted(self, *arguments, **more):
        """The output of a run that has nothing to warn of."""
        result = self.convert(*arguments, **more)
        self.assertEqual((result.returncode, result.stderr), (0, b""))
        return result.stdout.decode("latin-1")


def main():
    result = unittest.main(exit=False, verbosity=2).result
    if not result.wasSuccessful():
        sys.exit(1)
    sys.exit(77 if len(result.skipped) >= result.testsRun else 0)
