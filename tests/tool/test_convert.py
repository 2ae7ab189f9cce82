"""timecorr convert: values, bounds and estimates."""

import datetime
import os
import random
import re
import sys
import time

from support import Case, main, seconds, timecorr

SEED = int(os.environ.get("TEST_SEED", "1"), 0)
CLOCKS = {"realtime": 0, "monotonic": 1, "monotonic_raw": 4, "boottime": 7, "tai": 11}

# For each clock, a monotonic stamp between two readings of it.
BRACKETS = f"""
import time
for name, clock in {CLOCKS}.items():
    print(name, time.clock_gettime_ns(clock), time.monotonic_ns(), time.clock_gettime_ns(clock))
"""
# A table would stop at stamps that lie so far apart.
ANY = "--pattern=(.+)"


class Convert(Case):
    def setUp(self):
        super().setUp()
        self.random = random.Random(SEED)
        lines = self.output(self.record(sys.executable, "-c", BRACKETS)).decode().splitlines()
        self.brackets = {name: list(map(int, rest)) for name, *rest in map(str.split, lines)}
        self.inside = self.brackets["monotonic"][1]

    def convert(self, source, target, stamps, *options):
        return timecorr("convert", "--timeline", self.timeline, "--from", source, "--to", target,
                        *options, text="".join(f"{stamp}\n" for stamp in stamps).encode())

    def results(self, *arguments):
        return self.output(self.convert(*arguments)).decode().split()

    def any_values(self):
        edges = [10**n + d for n in range(20) for d in (-1, 0)] + [2**53 + 1, 2**64 - 1]
        return edges + [self.random.getrandbits(self.random.randint(1, 64)) for _ in range(10000)]

    def test_agrees_with_the_kernels_clocks(self):
        for clock, (before, stamp, after) in self.brackets.items():
            with self.subTest(clock):
                result = self.convert("monotonic", clock, [stamp], "--error")
                self.assertEqual(result.stderr, b"")
                value, bound = map(int, self.output(result).split(b"+-"))
                self.assertTrue(before - bound <= value <= after + bound, (before, value, after))
                self.assertLess(bound, 10**6)
                self.assertEqual(self.results("monotonic", clock, [stamp]), [str(value)])

    def test_ticks_there_and_back(self):
        ticks, there = self.results("monotonic", "ticks", [self.inside], "--error")[0].split("+-")
        value, back = self.results("ticks", "monotonic", [ticks], "--error")[0].split("+-")
        self.assertLessEqual(abs(int(value) - self.inside), int(there) + int(back))
        self.assert_fails(self.convert("ticks", "tai", ["1.5"]), 1, "line 1", "ticks are whole")

    def test_clock_names(self):
        for name in "MONOTONIC_RAW", "Monotonic-Raw", "CLOCK_MONOTONIC_RAW":
            self.assertEqual(self.results(name, "monotonic_raw", [self.inside], "--unit=ns"),
                             [str(self.inside)])
        for short, name in ("mono", "monotonic"), ("mono_raw", "monotonic_raw"), \
                           ("boot", "boottime"):
            self.assertEqual(self.results(short, name, [self.inside], "--error", "--unit=ns"),
                             [f"{self.inside}+-0"])

    def test_tsc_is_a_clock_only_where_ticks_are_that_counter(self):
        for source in "counter", "system":
            self.record("true", env=os.environ | {"TIMECORR_SOURCE": source})
            shown = self.output(timecorr("show", self.timeline))
            is_tsc = b"rdtsc" in shown
            self.assertEqual(is_tsc, source == "counter" and b" x86\n" in shown)
            for name in "tsc", "x86-tsc":
                if is_tsc:
                    self.assertEqual(self.results(name, "ticks", [self.inside], "--error"),
                                     [f"{self.inside}+-0"])
                else:
                    self.assert_fails(self.convert("tai", name, [1]), 1, f"no {name} clock")

    def test_numbers_are_exact(self):
        values = self.any_values()
        for unit, spell in ("ns", str), ("s", seconds), ("s", lambda ns: f"00{seconds(ns)}000"):
            self.assertEqual(self.results("tai", "tai", map(spell, values), ANY, "--unit", unit),
                             list(map(str, values)))
        for decimals in range(1, 9):
            self.assertEqual(self.results("tai", "tai", [seconds(1798201349987654321, decimals)]),
                             ["1798201349987654321"[: 10 + decimals].ljust(19, "0")])

    def test_dates_agree_with_pythons(self):
        day = 86400 * 10**9
        values = self.any_values() + [n * day - 1 for n in range(1, 160000)]
        epoch = datetime.datetime(1970, 1, 1)
        for ns, date in zip(values, self.results("realtime", "realtime", values, "--iso", ANY,
                                                 "--unit=ns"), strict=True):
            whole = (epoch + datetime.timedelta(seconds=ns // 10**9)).isoformat()
            self.assertEqual(date, f"{whole}.{ns % 10**9:09}Z")

    def test_pythons_dates_are_read(self):
        seconds_since = [self.random.randrange(86400, 2**34) for _ in range(20000)]
        dates = [datetime.datetime.fromtimestamp(second, datetime.timezone(
                     datetime.timedelta(minutes=self.random.randint(-1439, 1439))))
                 .isoformat(self.random.choice("T ")) for second in seconds_since]
        self.assertTrue(self.results("realtime", "realtime", dates, ANY) ==
                        [str(second * 10**9) for second in seconds_since])

    def test_asking_for_bounds_changes_no_result(self):
        stamps = [self.inside + self.random.randrange(10**9) for _ in range(10000)]
        singly = self.results("monotonic", "ticks", stamps, "--error")
        self.assertTrue(self.results("monotonic", "ticks", stamps) ==
                        [result.split("+-")[0] for result in singly])

    def test_estimates_are_remarked_once(self):
        late = [self.inside + 10**12, self.inside + 10**14]
        bounds = [result.split("+-")[1]
                  for result in self.results("monotonic", "ticks", late, "--error", ANY)]
        stamps = [self.inside] * 5000 + [late[0]] * 5000 + [late[1]]
        for options in [], ["--error"]:
            result = self.convert("monotonic", "ticks", stamps, ANY, *options)
            self.assertEqual(len(self.output(result).split()), len(stamps))
            first, last = result.stderr.decode().splitlines()
            self.assertRegex(first, f"line 5001: .*estimate, within {bounds[0]} ns.*outside")
            self.assertIn(f"widest error bound is {bounds[1]} ns", last)

    def test_a_stamp_long_after_the_timeline_may_be_of_another_boot(self):
        for options in ["--timeline", self.timeline], []:
            result = timecorr("convert", "--from", "monotonic", "--to", "realtime", *options,
                              "--value", self.inside + 10**16)
            self.output(result)
            self.assertIn(b"outside the timeline, and may be of another boot", result.stderr)

    def test_live_timeline_extrapolates_and_says_so(self):
        before, stamp, after = time.time_ns(), time.monotonic_ns(), time.time_ns()
        result = timecorr("convert", "--from", "monotonic", "--to", "realtime", "--error",
                          text=b"%d" % stamp)
        value, bound = map(int, self.output(result).split(b"+-"))
        self.assertTrue(before - bound <= value <= after + bound)
        self.assertRegex(result.stderr, b"line 1: .*estimate.*without --timeline")

    def test_stamps_of_the_present_need_no_timeline(self):
        process = self.start("convert", "--from", "monotonic_raw", "--to", "realtime", "--error",
                             bufsize=0)
        process.stdin.write(b"time\n")
        self.assertEqual(process.stdout.readline(), b"time\n")
        for pause in 0, 0.001, 0.02, 0.2, 0:
            time.sleep(pause)
            before, stamp = time.time_ns(), time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW)
            after = time.time_ns()
            process.stdin.write(b"%d\n" % stamp)
            value, bound = map(int, process.stdout.readline().split(b"+-"))
            self.assertTrue(before - bound <= value <= after + bound)
        self.assertEqual(process.communicate()[1], b"")

    def test_old_stamps_wait_for_the_rates_to_be_measured(self):
        start = time.monotonic_ns()
        result = timecorr("convert", "--from", "monotonic", "--to", "ticks", "--unit=ns", "--value",
                          start - 5 * 10**9)
        self.assertGreater(time.monotonic_ns() - start, 25 * 10**7)
        self.output(result)
        warning = result.stderr.decode()
        likely, worst = (float(number) * {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}[unit]
                         for number, unit in re.findall(r"within ([\d.]+) (\w+)", warning))
        self.assertRegex(warning, "likely within .* at worst within")
        self.assertLess(likely, worst / 10)

    def test_the_recording_tells_the_unit(self):
        for clock in "monotonic", "realtime":
            for size in 100, 10**3, 10**6, 10**9:
                with self.subTest(clock=clock, size=size):
                    count = self.brackets[clock][0] // size
                    self.assertEqual(self.results(clock, "tai", [count]),
                                     self.results(clock, "tai", [count * size], "--unit=ns"))

    def test_live_perf_clock_refused(self):
        result = timecorr("convert", "--from", "perf", "--to", "tai", without_perf=True)
        self.assert_fails(result, 1, "perf clock", "seccomp")

    def test_result_past_64_bits_stops(self):
        result = self.convert("monotonic", "realtime", [f"{self.inside} a", f" {2**64 - 1} b", 1],
                              r"--pattern=(\d+)")
        self.assert_fails(result, 1, "line 2", 2**64 - 1, "exceeds 64 bits")
        self.assertTrue(re.fullmatch(rb"\d+ a\n", result.stdout), result.stdout)

    def test_a_wall_time_before_the_boot_stops(self):
        result = self.convert("realtime", "monotonic", [time.time_ns(), 10**18])
        self.assert_fails(result, 1, "line 2", "before the monotonic clock", "--skip")


print(f"TEST_SEED={SEED}")
main()
