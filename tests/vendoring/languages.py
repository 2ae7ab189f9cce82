"""The recipes of docs/languages.md, as typed. CI runs Python's; the others need heavy tool chains."""

import re
import unittest

from common import AMALGAMATE, ROOT, Case


class Languages(Case):
    def follow(self, language, tool):
        self.call(*tool)
        section = (ROOT / "docs/languages.md").read_text().split(f"## {language}\n")[1]
        source, commands = re.findall(r"(?ms)^```\w+\n(.*?)^```$", section)[:2]
        (self.work / re.search(r"`(stamp\.\w+)`", section)[1]).write_text(source)
        self.call(*AMALGAMATE, "--parts", "thread", ".")
        ns = int(re.search(r"(?m)^(\d+) ns$", self.call("sh", "-ec", commands))[1])
        self.assertIn(ns, range(9_900_000, 60_000_000_000))

    def test_rust(self):
        self.follow("Rust", ["rustc", "--version"])

    def test_go(self):
        self.follow("Go", ["go", "version"])

    def test_python(self):
        self.follow("Python", ["python3-config", "--includes"])


unittest.main(verbosity=2)
