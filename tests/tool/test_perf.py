"""A plain `perf record` gets wall-clock times, which the recorded program checks."""

import re
import shutil
import subprocess
import sys

from support import Case, main, need_perf_clock, skip_for_want_of, timecorr

# Takes a new name between two readings of the wall clock, works, and prints the readings.
WORKLOAD = """
import os, time
comm = os.open("/proc/self/comm", os.O_WRONLY)
for step in range(20):
    name = b"step 1.5: %d" % step
    before = time.time_ns()
    os.write(comm, name)
    print(before, time.time_ns())
    end = time.process_time() + 0.02
    while time.process_time() < end:
        pass
os.write(comm, b"done")
print(0, time.time_ns())
"""


class Perf(Case):
    def setUp(self):
        super().setUp()
        need_perf_clock()
        self.data = self.folder / "perf.data"
        # -N leaves the user's build-id cache alone.
        self.perf_record = ["perf", "record", "-N", "-o", self.data]
        if not shutil.which("perf"):
            skip_for_want_of("perf-tool", "perf is not installed")
        trial = subprocess.run([*self.perf_record, "true"], capture_output=True, check=False)
        if trial.returncode:
            skip_for_want_of("perf-tool", trial.stderr.decode())

    def check(self, record_options, script_options, cut_ns):
        workload = self.folder / "workload.py"
        workload.write_text(WORKLOAD)
        result = self.record(*self.perf_record, *record_options, sys.executable, workload)
        brackets = [list(map(int, line.split())) for line in self.output(result).splitlines()]
        script = subprocess.check_output(["perf", "script", "-i", self.data, *script_options])
        result = timecorr("convert", "--from", "perf", "--to", "realtime", "--error",
                          "--timeline", self.timeline, text=script)
        text = self.output(result)
        header = rb"(?m)^# (event|time of \w+ sample) : .*|"
        self.assertTrue(re.sub(header + rb"\d+\+-\d+:", b"", text) ==
                        re.sub(header + rb"(?<= )\d+\.\d{6,9}:", b"", script))

        renames, samples = 0, 0
        for step, value, bound, rest in re.findall(
                rb"(?m)^ *step 1\.5: (\d+) .*? (\d+)\+-(\d+):(.*)", text):
            before, after = brackets[int(step)]
            if b"PERF_RECORD_COMM" in rest:
                renames += 1
            else:
                samples += 1
                after = brackets[int(step) + 1][1]
            self.assertLess(int(bound), 10**6)
            self.assertTrue(before - int(bound) - cut_ns <= int(value) <= after + int(bound),
                            (step, before, value, after, bound))
        self.assertGreater(samples, 0)
        return renames, result.stderr

    def test_records_fall_between_the_programs_own_readings(self):
        renames, _ = self.check([], ["--ns", "--show-task-events"], 0)
        self.assertEqual(renames, 20)

    def test_default_output_needs_no_estimate(self):
        self.assertEqual(self.check([], [], 999), (0, b""))

    def test_perf_takes_a_range_of_wall_times_back(self):
        self.check([], [], 999)
        script = ["perf", "script", "-i", self.data, "--ns", "-F", "time"]
        convert = ["convert", "--timeline", self.timeline]
        lines = subprocess.check_output(script).splitlines()
        dates = self.output(timecorr(*convert, "--from", "perf", "--to", "realtime",
                                     text=b"\n".join(lines))).replace(b":", b"").split()
        # From halfway between two samples, which is further than any rounding moves a stamp.
        first, last = ((int(dates[i]) + int(dates[i + 1])) // 2 for i in (9, 29))
        span = self.output(timecorr(*convert, "--from", "realtime", "--to", "perf", "--as", "s",
                                    "--value", f"{first},{last}")).strip()
        self.assertEqual(subprocess.check_output([*script, "--time", span]).splitlines(),
                         lines[10:30])

    def test_the_headers_clock_is_believed(self):
        for options, clock in ([], "perf"), (["-k", "raw"], "monotonic_raw"), \
                              (["-k", "mono"], "monotonic"):
            self.output(self.record(*self.perf_record, *options, sys.executable, "-c", "pass"))
            script = subprocess.check_output(["perf", "script", "-i", self.data, "--header"])
            convert = ["convert", "--timeline", self.timeline, "--to", "realtime"]
            told = timecorr(*convert, "--from", clock, text=script)
            self.assertEqual(told.stderr, b"")
            self.assertTrue(self.output(timecorr(*convert, "--format", "perf", text=script)) ==
                            self.output(told))
            self.assertEqual(timecorr(*convert, "--from", "boottime", text=script).stderr.count(
                f"the header means --from {clock}\n".encode()), 1)
            again = timecorr(*convert, "--format", "perf", text=told.stdout)
            self.assertTrue((self.output(again), again.stderr) == (told.stdout, b""))

    def test_header_and_call_chains(self):
        self.assertEqual(self.check(["-g"], ["--header"], 999), (0, b""))


main()
