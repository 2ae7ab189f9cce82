"""What the examples' tests share. Meson names the programs in the environment."""

import decimal
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def program(name):
    return os.path.abspath(os.environ[name])


def refusal(kind):
    """Why the kernel refuses "samples" or "counts", or "" if it does not."""
    return subprocess.run([program("PERF_ACCESS"), kind], capture_output=True, text=True).stderr


def trace_events(data, phase):
    """Parses strictly, and gives times as whole ns."""
    events = json.loads(data.decode("utf-8"), parse_float=decimal.Decimal)["traceEvents"]
    events = [event for event in events if event["ph"] == phase]
    for event in events:
        event["begin"] = int(event.get("ts", 0) * 1000)
        event["end"] = event["begin"] + int(event.get("dur", 0) * 1000)
    return events


def with_paths(spans):
    """Gives each span the names from the outermost one down to it. Spans must nest."""
    stacks = {}
    for span in sorted(spans, key=lambda span: (span["begin"], -span["end"])):
        stack = stacks.setdefault(span["tid"], [])
        while stack and stack[-1]["end"] <= span["begin"]:
            stack.pop()
        assert not stack or span["end"] <= stack[-1]["end"], f"{span} overlaps {stack[-1]}"
        stack.append(span)
        span["path"] = "/".join(outer["name"] for outer in stack)
    return spans


class Case(unittest.TestCase):
    """Runs programs in an empty folder."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, data):
        path = self.folder / os.fsdecode(name)
        path.write_bytes(data)
        return path

    def run_program(self, *command, status=0, **options):
        done = subprocess.run(command, **{"cwd": self.folder, "capture_output": True, **options})
        self.assertEqual(done.returncode, status, done.stderr.decode(errors="replace"))
        return done

    def fails(self, message, *command, status=1, **options):
        done = self.run_program(*command, status=status, **options)
        self.assertRegex(done.stderr.decode(errors="replace"), message)


def main():
    result = unittest.main(verbosity=2, exit=False).result
    if not result.wasSuccessful():
        sys.exit(1)
    sys.exit(77 if len(result.skipped) == result.testsRun else 0)
