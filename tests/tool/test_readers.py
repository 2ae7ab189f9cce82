"""Other programs write what `convert` reads, and read what it writes with --as same."""

import os
import re
import shutil
import subprocess
import sys
import time

from support import HANG, Case, main, need_perf_clock, skip_for_want_of, timecorr

# Logs each step as an application would, then takes a name that perf and strace both see, and
# prints the time for a kernel message. The pauses exceed the millisecond that lnav sorts by.
APPLICATION = """
import datetime, os, time
comm = os.open("/proc/self/comm", os.O_WRONLY)
with open("app.log", "w") as log:
    for step in range(5):
        log.write(f"{datetime.datetime.now(datetime.timezone.utc):%F %T.%f} INFO step{step}\\n")
        time.sleep(0.005)
        os.write(comm, b"step%d" % step)
        end = time.process_time() + 0.02
        while time.process_time() < end:
            pass
        os.write(comm, b"idle")
        time.sleep(0.005)
        print(time.monotonic_ns())
        time.sleep(0.005)
"""


class Readers(Case):
    def need(self, program):
        if not shutil.which(program):
            skip_for_want_of(program, f"{program} is not installed")

    def convert(self, source, target, path):
        return self.output(timecorr("convert", "--timeline", self.timeline, "--from", source,
                                    "--to", target, "--as", "same", path))

    def test_dmesg_finds_the_same_gaps(self):
        self.need("dmesg")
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
        self.need("strace")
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

    def test_lnav_merges_perf_the_kernel_and_strace_with_a_log(self):
        for program in "lnav", "perf", "strace":
            self.need(program)
        need_perf_clock()
        result = self.record("perf", "record", "-N", "-q", "-g", "-o", "perf.data", "strace",
                             "-ttt", "-o", "calls", sys.executable, "-c", APPLICATION,
                             cwd=self.folder)
        if result.returncode:
            skip_for_want_of("perf-tool", result.stderr.decode())
        convert = ["convert", "--timeline", self.timeline]
        stamps = self.output(timecorr(*convert, "--from", "monotonic", "--to", "perf", "--as", "s",
                                      text=result.stdout)).split()
        texts = {"perf": subprocess.check_output(["perf", "script", "-i", "perf.data"],
                                                 cwd=self.folder),
                 "dmesg": b"".join(b"[%12s] kernel step%d\n" % (stamp[:-3], step)
                                   for step, stamp in enumerate(stamps)),
                 "strace": (self.folder / "calls").read_bytes()}
        for name, text in texts.items():
            (self.folder / f"{name}.log").write_bytes(self.output(timecorr(
                *convert, "--to", "realtime", "--as", "iso", "--prefix", "--format", name,
                text=text)))
        merged = subprocess.check_output(
            ["lnav", "-n", "perf.log", "dmesg.log", "strace.log", "app.log"], cwd=self.folder,
            env={"PATH": os.environ["PATH"], "HOME": self.folder, "TMPDIR": self.folder},
            stdin=subprocess.DEVNULL, timeout=HANG).decode()
        events = re.findall(r'INFO step\d|"step\d"|Z step\d|kernel step\d', merged)
        for step in range(5):
            # strace stamps a call before it takes effect, but perhaps in the same millisecond.
            own = [event for event in events if str(step) in event]
            self.assertEqual(events[:len(own)], own)
            self.assertEqual((own[0], set(own[1:-1]), own[-1]), (
                f"INFO step{step}", {f'"step{step}"', f"Z step{step}"}, f"kernel step{step}"))
            del events[:len(own)]
        # Each call chain follows its sample. lnav orders by the millisecond, so only lines of that
        # same millisecond may come between.
        own = (self.folder / "perf.log").read_text().splitlines()
        known = set(own)
        self.assertTrue([line for line in merged.splitlines() if line in known] == own)
        chains = re.findall(r"(?m)^(\S+\.\d{3})\d+Z step\d .*\n((?:\S.*\n)*)\s+[\da-f]+ ", merged)
        self.assertTrue(chains)
        for millisecond, between in chains:
            self.assertLessEqual({line[:len(millisecond)].replace(" ", "T")
                                  for line in between.splitlines()}, {millisecond})


main()
