"""Other programs write what `convert` reads, and read what it writes with --as same."""

import json
import os
import re
import subprocess
import sys
import time
from datetime import datetime
from decimal import Decimal
from pathlib import Path

from support import HANG, TIMECORR, Case, main, need, need_perf_clock, skip_for_want_of, timecorr

MANUAL = Path(__file__).parents[2] / "docs/command.md"
# Logs each step in local time, and then, within a span of its trace, takes a name that perf and
# strace both see.
APPLICATION = r"""
const fs = require("fs");
const comm = fs.openSync("/proc/self/comm", "w"), log = fs.openSync("app.log", "w");
const work = (ms) => { for (const end = Date.now() + ms; Date.now() < end;); };
fs.writeSync(log, "a banner\n");
for (let step = 0; step < 5; step++) {
  const now = new Date(), ms = String(now.getMilliseconds()).padStart(3, "0");
  fs.writeSync(log, `${now.toLocaleString("sv")},${ms} INFO step${step}\n  goes on\n`);
  console.time(`step${step}`);
  fs.writeSync(comm, `step${step}`);
  work(20);
  fs.writeSync(comm, "idle");
  console.timeEnd(`step${step}`);
  work(3);
}
"""


class Readers(Case):
    def convert(self, source, target, path):
        return self.output(timecorr("convert", "--timeline", self.timeline, "--from", source,
                                    "--to", target, "--as", "same", path))

    def test_dmesg_finds_the_same_gaps(self):
        need("dmesg")
        self.record("true")
        log = self.folder / "log"
        now = int(time.monotonic())
        log.write_text("".join(f"<6>[{now + n:5}.{n * n:06}] message {n}\n" for n in range(1, 9)))
        read = ["dmesg", "--file", log, "--show-delta", "--notime", "--decode"]
        before = subprocess.check_output(read)
        self.assertIn(b"1.000015>] message 8", before)
        log.write_bytes(self.convert("monotonic", "realtime", log))
        self.assertEqual(subprocess.check_output(read), before)
        self.assertAlmostEqual(int(log.read_text()[4:14]), time.time(), delta=600)

    def test_straces_calls_fall_within_its_run(self):
        need("strace")
        log = self.folder / "log"
        before = time.monotonic()
        result = self.record("strace", "-f", "-ttt", "-T", "sh", "-c", "printf cut >&2; ls | cat")
        after = time.monotonic()
        if result.returncode:
            skip_for_want_of("strace", result.stderr.decode())
        log.write_bytes(result.stderr)
        self.assertIn(b"[pid ", result.stderr)
        stamp = rb" *(?<![<\d])(\d+\.\d{6}) "
        text = self.convert("realtime", "monotonic", log)
        self.assertTrue(re.sub(stamp, b"", text) == re.sub(stamp, b"", result.stderr))
        stamps = list(map(float, re.findall(stamp, text)))
        self.assertGreater(len(stamps), 50)
        self.assertTrue(before < min(stamps) and max(stamps) < after)

    def test_the_manuals_recipe_puts_four_sources_on_one_clock(self):
        for program in "node", "perf", "strace":
            need(program)
        need_perf_clock()
        # The home folder keeps perf from the user's build-id cache.
        options = {"cwd": self.folder, "capture_output": True, "input": "", "timeout": HANG,
                   "errors": "replace",
                   "env": os.environ | {"TZ": "Europe/Berlin", "HOME": str(self.folder),
                                        "PATH": f"{Path(TIMECORR).parent}:{os.environ['PATH']}"}}
        trial = subprocess.run("perf record -o trial strace true".split(), check=False, **options)
        if trial.returncode:
            skip_for_want_of("perf-tool", trial.stderr)
        (self.folder / "app.js").write_text(APPLICATION)
        (recipe,) = [block for block in re.findall(r"(?s)```sh\n(.*?)```", MANUAL.read_text())
                     if "sort -m" in block]
        result = subprocess.run(["bash", "-eo", "pipefail", "-c", recipe], check=False, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertNotIn("timecorr:", result.stderr)

        banner, *merged = (self.folder / "all.txt").read_text().splitlines()
        dates = [line.split()[0] for line in merged]
        self.assertEqual(banner, "a banner")
        self.assertTrue(dates == sorted(dates))
        text = "\n".join(line[len(dates[0]) + 1:] for line in merged)
        for name in "perf.txt", "strace.txt", "app.txt":
            own = (self.folder / name).read_text().splitlines()
            self.assertEqual(set(own) - set(merged), {banner} if name == "app.txt" else set())
        self.assertEqual(len(re.findall(r"INFO step\d\n  goes on", text)), 5)
        self.assertRegex(text, r"(?m)^step\d .*\n\t +[\da-f]+ ")
        self.assertNotRegex(text, r"(?m)^step\d .*\n[^\t\n]")

        trace = json.loads((self.folder / "trace.json").read_text(), parse_float=Decimal)
        for step in range(5):
            begin, end = (event["ts"] * 1000 for event in trace["traceEvents"]
                          if event["name"] == f"time::step{step}")
            logged, called, *samples = (
                (int(datetime.fromisoformat(line[:19] + "+00:00").timestamp()) * 10**9 +
                 int(line[20:29]), line) for line in merged
                if re.search(rf'INFO step{step}$|"step{step}", 5|Z step{step} ', line))
            self.assertIn("INFO", logged[1])
            self.assertIn("write(", called[1])
            # node cuts its stamps off at the microsecond, and so does --as us.
            self.assertTrue(logged[0] - 2000 < begin < called[0] < samples[0][0] <= samples[-1][0]
                            < end, (logged, begin, called, samples[0], samples[-1], end))


main()
