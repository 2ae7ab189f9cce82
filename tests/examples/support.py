"""What the examples' tests share. Meson names the programs in the environment."""

import bisect
import decimal
import json
import os
import re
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
    # Of two with the same times, a trace has the inner one first.
    for span in sorted(reversed(spans), key=lambda span: (span["begin"], -span["end"])):
        stack = stacks.setdefault(span["tid"], [])
        while stack and stack[-1]["end"] <= span["begin"]:
            stack.pop()
        assert not stack or span["end"] <= stack[-1]["end"], f"{span} overlaps {stack[-1]}"
        stack.append(span)
        span["path"] = "/".join(outer["name"] for outer in stack)
    return spans


def inside(spans, name, ns):
    """Whether a time lies in one of the sorted pairs of times under `name`."""
    named = spans[name]
    at = bisect.bisect_right(named, (ns, 1 << 64)) - 1
    return at >= 0 and ns <= named[at][1]


def perf_hindrance():
    """Why perf cannot record here, or "" if it can."""
    if subprocess.run("perf version", shell=True, capture_output=True).returncode:
        return "perf is not installed"
    return refusal("samples")


def doc_blocks(language):
    """The page, first line and text of each code block in the README and docs/."""
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]):
        # tests/vendoring/languages.py follows that page.
        text = "" if page.name == "languages.md" else page.read_text(encoding="utf-8")
        for block in re.finditer(rf"^ *```{language}\n(.*?)^ *```$", text, re.M | re.S):
            yield page.relative_to(ROOT), text.count("\n", 0, block.start(1)) + 1, block[1]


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

    def perf(self, *arguments):
        env = {**os.environ, "HOME": str(self.folder), "PERF_BUILDID_DIR": str(self.folder / "ids")}
        return self.run_program("perf", *arguments, env=env).stdout.decode()

    def start(self, *command):
        """A program to talk to by lines, which does not outlive the test."""
        child = subprocess.Popen(command, cwd=self.folder, bufsize=0, stdin=subprocess.PIPE,
                                 stdout=subprocess.PIPE)
        self.addCleanup(child.__exit__, None, None, None)
        self.addCleanup(child.kill)
        return child

    def convert_trace(self, *arguments):
        """Runs trace-convert, and keeps its output, its warnings, its spans and their bound."""
        done = self.run_program(program("TRACE_CONVERT"), *arguments)
        self.json, self.warnings = done.stdout, done.stderr
        self.spans = with_paths(trace_events(self.json, "X"))
        self.accuracy = json.loads(self.json)["otherData"]

    def fails(self, message, *command, status=1, **options):
        done = self.run_program(*command, status=status, **options)
        self.assertRegex(done.stderr.decode(errors="replace"), message)


def main():
    result = unittest.main(verbosity=2, exit=False).result
    if not result.wasSuccessful():
        sys.exit(1)
    sys.exit(77 if len(result.skipped) == result.testsRun else 0)
