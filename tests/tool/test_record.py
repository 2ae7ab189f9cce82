"""timecorr record: the command, its signals and the file."""

import ctypes
import fcntl
import os
import pty
import re
import resource
import signal
import subprocess
import sys
import termios
import time

from support import HANG, Case, main, skip_for_want_of, timecorr

# Prints each signal's sender, and ends on TERM.
WITNESS = """
import signal
wanted = {signal.SIGINT, signal.SIGTERM}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready", flush=True)
while (got := signal.sigwaitinfo(wanted)).si_signo != signal.SIGTERM:
    print(got.si_pid, flush=True)
"""


def default_signals():
    """The test may itself have been started in the background or under nohup."""
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
        signal.signal(number, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def obey_file_modes():
    """Root would not."""
    capbset_drop, dac_override = 24, 1
    ctypes.CDLL(None).prctl(capbset_drop, ctypes.c_ulong(dac_override))


class Record(Case):
    def anchors(self):
        return int(re.search(rb"Anchors: +(\d+)", self.output(timecorr("show", self.timeline)))[1])

    def start_recording(self, *command, **options):
        options.setdefault("preexec_fn", default_signals)
        process = self.start("record", "-o", self.timeline, *command, **options)
        self.assertEqual(process.stdout.readline(), b"ready\n")
        return process

    def wait_for(self, condition):
        deadline = time.monotonic() + HANG
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def test_streams_and_status_are_the_commands(self):
        result = self.record("sh", "-c", "cat; echo err >&2; exit 42", text=b"in")
        self.assertEqual((result.returncode, result.stdout), (42, b"in"))
        self.assertTrue(result.stderr.endswith(b"err\n"))
        self.assertGreaterEqual(self.anchors(), 2)
        self.assertEqual(os.listdir(self.folder), [self.timeline.name])

    def test_options_after_the_command_are_its_own(self):
        result = timecorr("record", "-o", self.timeline, "echo", "-o", "--help")
        self.assertEqual(self.output(result), b"-o --help\n")

    def test_command_inherits_what_it_would_have(self):
        def unusual():
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

        for command in (["grep", "-E", "^(SigBlk|SigIgn|Umask)", "/proc/self/status"],
                        ["ls", "/proc/self/fd"]):
            for setup in None, unusual:
                self.assertEqual(self.output(self.record(*command, preexec_fn=setup)),
                                 subprocess.check_output(command, preexec_fn=setup))

    def test_anchors_while_the_command_runs(self):
        def anchors_in(pause):
            self.record("sleep", pause, without_perf=True)
            return self.anchors()

        # Half of those due, and further tries, allow for a loaded machine.
        idle = anchors_in(0)
        self.assertTrue(any(anchors_in(pause) - idle >= pause / 0.2 for pause in [0.6, 1.2, 2.4]))

    def test_command_that_cannot_run_leaves_the_file(self):
        self.timeline.write_bytes(b"old")
        self.assert_fails(self.record(self.folder / "missing"), 127, "missing", "No such file")
        self.assert_fails(self.record(self.timeline), 126, "Permission denied")
        self.assertEqual(self.timeline.read_bytes(), b"old")

    def test_unwritable_file_is_refused_first(self):
        marker = self.folder / "ran"
        (self.folder / "dangling").symlink_to("nowhere/file")
        for name in "missing/file", "missing/", ".", "x" * 300, "dangling":
            with self.subTest(name):
                result = timecorr("record", "-o", name, "touch", marker, cwd=self.folder)
                self.assert_fails(result, 125, f"cannot write {name}")
        result = self.record("touch", marker,
                             preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)))
        self.assert_fails(result, 125, "File too large")
        self.assertEqual(os.listdir(self.folder), ["dangling"])

    def test_read_only_file_is_refused(self):
        self.timeline.touch(0o444)
        if subprocess.call(["test", "-w", self.timeline], preexec_fn=obey_file_modes) == 0:
            skip_for_want_of("modes", "this user may write any file")
        self.assert_fails(self.record("true", preexec_fn=obey_file_modes), 125, "Permission denied")

    def test_failed_save_keeps_the_old_file(self):
        self.timeline.write_bytes(b"old")
        process = self.start_recording("sh", "-c", "echo ready; cat")
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (9, 9))
        self.assertIn(b"File too large", process.communicate(timeout=HANG)[1])
        self.assertEqual(process.returncode, 125)
        self.assertEqual(self.timeline.read_bytes(), b"old")
        self.assertEqual(os.listdir(self.folder), [self.timeline.name])

    def test_failed_replacement_keeps_the_timeline(self):
        result = self.record("mkdir", self.timeline)
        self.assert_fails(result, 125, "the timeline is in")
        self.output(timecorr("show", result.stderr.split()[-1].decode()))

    def test_modes_and_links_are_kept(self):
        self.record("true", umask=0o027)
        self.assertEqual(self.timeline.stat().st_mode & 0o777, 0o640)
        target = self.timeline.rename(self.folder / "target")
        target.write_bytes(b"old")
        self.timeline.symlink_to("target")
        with target.open("rb") as reader:
            self.record("true", umask=0)
            self.assertEqual(reader.read(), b"old")
        self.assertTrue(self.timeline.is_symlink())
        self.assertEqual(target.stat().st_mode & 0o777, 0o640)
        self.assertGreaterEqual(self.anchors(), 2)

    def test_saves_to_a_pipe(self):
        os.mkfifo(self.timeline)
        process = self.start("record", "-o", self.timeline, "true")
        self.assertGreaterEqual(self.anchors(), 2)
        self.assertEqual(process.wait(HANG), 0)
        self.assertTrue(self.timeline.is_fifo())

    def test_signals_reach_the_command_and_the_timeline_is_saved(self):
        for name in "HUP", "INT", "QUIT", "TERM", "USR1", "USR2", "ALRM":
            with self.subTest(name):
                number = signal.Signals["SIG" + name]
                process = self.start_recording("sh", "-c", "echo ready; exec cat")
                process.send_signal(number)
                self.assertEqual(process.wait(HANG), 128 + number)
                self.assertGreaterEqual(self.anchors(), 2)
                self.timeline.unlink()

    def test_killed_command(self):
        self.assertEqual(self.record("sh", "-c", "kill -KILL $$").returncode, 137)
        self.assertGreaterEqual(self.anchors(), 2)

    def test_saves_before_a_slow_command_ends(self):
        process = self.start_recording("sh", "-c", "trap '' TERM; echo ready; exec cat")
        process.terminate()
        self.wait_for(self.timeline.exists)
        self.assertIsNone(process.poll())
        process.kill()
        self.assertGreaterEqual(self.anchors(), 2)

    def test_keyboard_interrupt_arrives_once(self):
        try:
            keyboard, terminal = pty.openpty()
        except OSError as error:
            skip_for_want_of("terminal", error)
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        process = self.start_recording(
            sys.executable, "-c", WITNESS, stdin=terminal, start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        # Stopped, it cannot send a second signal so soon that the two merge.
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        os.write(keyboard, b"\x03")
        self.assertEqual(process.stdout.readline(), b"0\n")
        process.send_signal(signal.SIGCONT)
        self.wait_for(self.timeline.exists)
        process.terminate()
        self.assertEqual(process.stdout.read(), b"")
        self.assertEqual(process.wait(HANG), 0)

    def test_carries_on_without_perf(self):
        result = self.record("echo", "ran", without_perf=True)
        self.assertEqual(self.output(result), b"ran\n")
        self.assertRegex(result.stderr, b"warning: .*without the perf clock.*seccomp")
        convert = ["convert", "--timeline", self.timeline, "--to", "realtime", "--from"]
        self.output(timecorr(*convert, "monotonic", text=b"1\n"))
        self.assert_fails(timecorr(*convert, "perf"), 1, "without the perf clock")


main()
