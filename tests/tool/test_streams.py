"""timecorr convert as a filter: pipes, files and limits."""

import re
import select
import signal
from pathlib import Path

from support import HANG, Case, main, timecorr

CONVERT = ["convert", "--from", "tai", "--to", "tai", "--column", "1"]
LIMIT = 2**20


class Streams(Case):
    def test_a_slow_pipe_gets_each_line_at_once(self):
        process = self.start(*CONVERT)
        for sent, expected in (b"time\n", b"time\n"), (b"1.5\n2.", b"1500000000\n"), \
                              (b"5\r", b"2500000000\r"):
            self.send(process, sent)
            self.assertTrue(select.select([process.stdout], [], [], HANG)[0])
            self.assertEqual(process.stdout.read1(), expected)

    def test_input_may_be_cut_anywhere(self):
        text = b'\xef\xbb\xbf1.5,"a""\r\n7,"""\r\n\r\n2.5,"b\n" ,c\r3.5,d\r\nx'
        process = self.start(*CONVERT)
        for byte in text:
            self.send(process, bytes([byte]))
        output, errors = process.communicate(timeout=HANG)
        self.assertEqual(output, text.replace(b".5", b"500000000"))
        self.assertIn(b"line 7: 1 line(s)", errors)

    def test_memory_is_constant(self):
        def peak_kib():
            status = Path(f"/proc/{process.pid}/status").read_text()
            return int(re.search(r"VmHWM:\s+(\d+)", status)[1])

        with open("/dev/null", "wb") as null:
            process = self.start(*CONVERT, stdout=null)
        megabyte = b"1767.060158 abc\n" * 2**16
        self.send(process, megabyte)
        early = peak_kib()
        self.send(process, megabyte * 32)
        self.assertLess(peak_kib() - early, 1024)

    def test_longest_line(self):
        longest = b"1 ".ljust(LIMIT, b"x")
        text = b"1\n" * 5000 + longest + b"\r\n" + b"2\n" * 50000
        self.assertTrue(self.output(timecorr(*CONVERT, text=text)) == text)
        result = timecorr(*CONVERT, text=b"1\n" + longest + b"x\n")
        self.assert_fails(result, 1, "line 2", "longer than 1 MiB")
        self.assertEqual(result.stdout, b"1\n")

    def test_a_line_full_of_stamps(self):
        result = timecorr(*CONVERT[:5], "--pattern", r"(\d)", "--unit", "s",
                          text=b"1," * (LIMIT // 2))
        self.assertTrue(self.output(result) == b"1000000000," * (LIMIT // 2))

    def test_endless_line_is_refused(self):
        self.assert_fails(timecorr(*CONVERT, "/dev/zero"), 1, "/dev/zero, line 1", "1 MiB")
        self.assert_fails(timecorr(*CONVERT, text=b'1,"' + b"\n" * 2 * LIMIT), 1, "not closed")

    def test_files(self):
        path = self.folder / "my stamps.csv"
        self.assert_fails(timecorr(*CONVERT, path), 1, path, "No such file")
        self.assert_fails(timecorr(*CONVERT, self.folder), 1, "Is a directory")
        path.write_bytes(b"1.5\n")
        self.assertEqual(self.output(timecorr(*CONVERT, path)), b"1500000000\n")
        self.assertEqual(self.output(timecorr(*CONVERT, "-", text=b"7\n")), b"7\n")
        with path.open("r+b") as same:
            self.assert_fails(timecorr(*CONVERT, path, stdout=same), 1, "also the output")
        self.assertEqual(path.read_bytes(), b"1.5\n")

    def test_closed_pipe_ends_it(self):
        for action, status in (signal.SIG_DFL, -signal.SIGPIPE), (signal.SIG_IGN, 1):
            process = self.start(*CONVERT, preexec_fn=lambda: signal.signal(signal.SIGPIPE, action))
            process.stdout.close()
            process.stdin.write(b"1\n")
            process.stdin.flush()
            self.assertEqual(process.wait(HANG), status)
            self.assertEqual(b"Broken pipe" in process.stderr.read(), status == 1)


main()
