"""timecorr show, merged timelines, and those that cannot be loaded."""

import re
import sys
import time
from pathlib import Path

from support import Case, main, timecorr


class Show(Case):
    def test_span_encloses_the_command(self):
        before = time.monotonic_ns()
        self.record("sleep", "0.2")
        after = time.monotonic_ns()
        text = self.output(timecorr("show", self.timeline)).decode()
        first, last = (int(value.replace(".", ""))
                       for value in re.search(r"(?m)^monotonic +(\S+) +(\S+)$", text).groups())
        self.assertTrue(before < first < first + 2 * 10**8 < last < after, text)
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        self.assertIn(f"{boot} (the current one)", text)
        for clock in "ticks", "monotonic_raw", "boottime", "realtime", "tai":
            self.assertRegex(text, rf"(?m)^{clock} +\d\S+ +\d\S+$")

    def test_reads_a_pipe_and_ignores_what_follows(self):
        self.record("true")
        piped = timecorr("show", "/dev/stdin", text=self.timeline.read_bytes() + b"x" * 2**21)
        self.assertEqual(self.output(piped), self.output(timecorr("show", self.timeline)))
        self.assertIn(b"skipped a part", piped.stderr)

    def record_twice(self):
        """Returns two files, and a stamp that each covers."""
        paths = [self.folder / "first", self.folder / "second"]
        script = "import time; time.sleep(0.2); print(time.monotonic_ns()); time.sleep(0.2)"
        command = [sys.executable, "-c", script]
        return paths, [int(self.output(timecorr("record", "-o", path, *command))) for path in paths]

    def test_all_blocks_and_files_are_merged(self):
        (first, second), stamps = self.record_twice()
        self.timeline.write_bytes(first.read_bytes() + second.read_bytes())

        def convert(*paths):
            return timecorr("convert", *(f"--timeline={path}" for path in paths), "--from",
                            "monotonic", "--to", "monotonic_raw", "--error", "--value", *stamps)

        for path in first, second:
            self.assertIn(b"estimate", convert(path).stderr)
        shown = self.output(timecorr("show", self.timeline)).partition(b"Anchors:")[2]
        for paths in [self.timeline], [first, second], [second, first, self.timeline]:
            result = convert(*paths)
            self.assertEqual(result.stderr, b"")
            for line in self.output(result).splitlines():
                self.assertLess(int(line.split(b"+-")[1]), 10**6)
            self.assertEqual(self.output(timecorr("show", *paths)).partition(b"Anchors:")[2], shown)

    def test_bad_files_name_their_fault(self):
        self.record("true")
        good = self.timeline.read_bytes()
        files = {"empty": b"", "not a timeline": b"1767060158441,alpha\n" * 20,
                 "cut short": good[:-1], "damaged": good[:-1] + bytes([good[-1] ^ 1])}
        cases = {"No such file": self.folder / "missing", "Is a directory": self.folder}
        for number, (cause, data) in enumerate(files.items()):
            cases[cause] = self.folder / str(number)
            cases[cause].write_bytes(data)
        for cause, path in cases.items():
            for command in ["show"], ["convert", "--from", "tai", "--to", "tai", "--timeline"]:
                with self.subTest(cause=cause, command=command):
                    self.assert_fails(timecorr(*command, path), 1, path, cause)


main()
