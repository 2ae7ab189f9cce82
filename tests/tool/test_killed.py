"""timecorr record keeps its file current, so that it may be killed at any moment."""

import os
import random
import re
import signal
import time

from support import HANG, Case, blocks_of, main, need_perf_clock, timecorr

SEED = int(os.environ.get("TEST_SEED", "1"), 0)
FILE_LIMIT = 2**26


class Killed(Case):
    def start_recording(self, path, *command):
        process = self.start("record", "-o", path, *command)
        self.wait_for(path.exists)
        return process

    def last_anchor_ns(self, path):
        text = self.output(timecorr("show", path)).decode()
        return int(re.search(r"(?m)^monotonic +\S+ +(\S+)$", text)[1].replace(".", ""))

    def convert(self, target, stamp):
        return timecorr("convert", "--timeline", self.timeline, "--from", "monotonic", "--to",
                        target, "--error", "--value", stamp)

    def test_all_but_the_last_second_is_kept(self):
        moments = random.Random(SEED)

        def losses_ns():
            paths = [self.folder / str(moments.random()) for _ in range(8)]
            processes = [self.start_recording(path, *["cat"][: i % 2])
                         for i, path in enumerate(paths)]
            time.sleep(1)
            for i, (path, process) in enumerate(zip(paths, processes)):
                time.sleep(moments.uniform(0, 0.4))
                number = signal.SIGKILL if i else signal.SIGXCPU
                process.send_signal(number)
                killed = time.monotonic_ns()
                self.assertEqual(process.wait(HANG), -number)
                yield killed - self.last_anchor_ns(path)

        # Further tries allow for a machine so loaded that a recording did not run for a while.
        self.assertTrue(any(max(losses_ns()) < 10**9 for _ in range(4)))

    def test_the_file_only_grows_and_converts_after_sigkill(self):
        process = self.start_recording(self.timeline)
        first, inode = self.timeline.read_bytes(), self.timeline.stat().st_ino
        before, stamp, after = time.time_ns(), time.monotonic_ns(), time.time_ns()
        self.wait_for(lambda: len(blocks_of(self.timeline.read_bytes())) >= 4)
        process.kill()
        process.wait(HANG)
        self.assertTrue(self.timeline.read_bytes().startswith(first))
        self.assertEqual(self.timeline.stat().st_ino, inode)
        self.assertEqual(os.listdir(self.folder), [self.timeline.name])
        result = self.convert("realtime", stamp)
        self.assertNotIn(b"estimate", result.stderr)
        value, bound = map(int, self.output(result).split(b"+-"))
        self.assertTrue(before - bound <= value <= after + bound and bound < 10**6)

    def test_the_perf_clock_is_correlated_all_along(self):
        """Only a killed recording shows this, since the last save correlates once more."""
        need_perf_clock()
        process = self.start_recording(self.timeline)
        time.sleep(2)
        stamp = time.monotonic_ns()
        # Perf time that no two correlations enclose is an estimate.
        self.wait_for(lambda: self.last_anchor_ns(self.timeline) > stamp + 25 * 10**8)
        process.kill()
        process.wait(HANG)
        result = self.convert("perf", stamp)
        self.output(result)
        self.assertNotIn(b"estimate", result.stderr)

    def test_a_clean_end_keeps_the_stream_of_a_thinned_timeline(self):
        """Each signal makes an anchor, so the live timeline is soon thinned."""
        process = self.start("record", "-o", self.timeline, "sh", "-c", "trap '' USR1; echo; cat")
        process.stdout.readline()
        self.wait_for(self.timeline.exists)
        for _ in range(5000):
            size, stamp = self.timeline.stat().st_size, time.monotonic_ns()
            process.send_signal(signal.SIGUSR1)
            while self.timeline.stat().st_size == size:
                self.assertLess(time.monotonic_ns() - stamp, HANG * 10**9)
                time.sleep(0.0001)
        stream = self.timeline.read_bytes()
        process.communicate(timeout=HANG)
        self.assertEqual(process.returncode, 0)
        data = self.timeline.read_bytes()
        size = int.from_bytes(data[12:16], "little")
        self.assertTrue(data[size:].startswith(stream))
        # A program that loads only the first block still gets the whole recording.
        first = self.folder / "first"
        first.write_bytes(data[:size])
        self.assertGreater(self.last_anchor_ns(first), stamp)
        thinned, kept = (int(re.search(rb"Anchors: +(\d+)", timecorr("show", path).stdout)[1])
                         for path in (first, self.timeline))
        self.assertTrue(thinned <= 4096 < kept, (thinned, kept))

    def test_a_file_that_is_large_emptied_or_removed_starts_again(self):
        self.start_recording(self.timeline)
        stamp = time.monotonic_ns()
        for change in (lambda: os.truncate(self.timeline, FILE_LIMIT),
                       lambda: os.truncate(self.timeline, 0), self.timeline.unlink):
            change()
            self.wait_for(lambda: self.timeline.exists() and
                          0 < self.timeline.stat().st_size < FILE_LIMIT)
            result = self.convert("monotonic_raw", stamp)
            self.output(result)
            self.assertNotIn(b"estimate", result.stderr)


print(f"TEST_SEED={SEED}")
main()
