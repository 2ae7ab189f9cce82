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

from support import HANG, TIMECORR, Case, blocks_of, main, skip_for_want_of, timecorr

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

    def test_failed_writes_keep_the_timeline_so_far(self):
        process = self.start_recording("sh", "-c", "echo ready; cat")
        self.wait_for(self.timeline.exists)
        # The next block is cut in the middle, and no whole timeline fits for long.
        limit = self.timeline.stat().st_size + 100
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
        while b"up to date: File too large" not in (line := process.stderr.readline()):
            self.assertTrue(line)
        before = self.anchors()
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        self.wait_for(lambda: self.anchors() > before)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (9, 9))
        self.assertIn(b"File too large", process.communicate(timeout=HANG)[1])
        self.assertEqual(process.returncode, 125)
        self.assertEqual(timecorr("show", self.timeline).stderr, b"")
        self.assertGreater(self.anchors(), before)
        self.assertEqual(os.listdir(self.folder), [self.timeline.name])

    def test_failed_replacement_keeps_the_timeline(self):
        take_its_place = 'until rm -f "$0" && mkdir "$0" 2>/dev/null; do :; done'
        result = self.record("sh", "-c", take_its_place, self.timeline)
        self.assert_fails(result, 125, "the timeline is in")
        self.output(timecorr("show", result.stderr.split()[-1].decode()))

    def test_owner_is_kept(self):
        self.timeline.touch()
        try:
            os.chown(self.timeline, 1234, 5678)
        except OSError as error:
            skip_for_want_of("root", error)
        self.output(self.record("true"))
        self.assertEqual((self.timeline.stat().st_uid, self.timeline.stat().st_gid), (1234, 5678))

    def test_inherited_descriptor_is_appended_to(self):
        self.timeline.write_bytes(b"old")
        with self.timeline.open("ab") as log:
            self.output(timecorr("record", "-o", "/dev/stdout", "true", stdout=log))
            self.output(timecorr("record", "-o", f"/dev/fd/{log.fileno()}", "true",
                                 pass_fds=[log.fileno()]))
        data = self.timeline.read_bytes()
        self.assertEqual((data[:3], len(blocks_of(data[3:]))), (b"old", 2))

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
                self.assertEqual(process.wait(HANG), -number if name == "INT" else 128 + number)
                self.assertGreaterEqual(self.anchors(), 2)
                self.timeline.unlink()

    def test_killed_command(self):
        self.assertEqual(self.record("sh", "-c", "kill -KILL $$").returncode, 137)
        self.assertGreaterEqual(self.anchors(), 2)

    def test_without_a_command_it_records_until_signalled(self):
        for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
            process = self.start("record", "-o", self.timeline, preexec_fn=default_signals)
            self.wait_for(self.timeline.exists)
            process.send_signal(number)
            self.assertEqual(process.wait(HANG), 0)
            self.assertEqual(len(blocks_of(self.timeline.read_bytes())), 1)
            self.timeline.unlink()

    def test_without_a_command_it_obeys_nohup(self):
        process = self.start("record", "-o", self.timeline,
                             preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
        self.wait_for(self.timeline.exists)
        process.send_signal(signal.SIGHUP)
        self.wait_for(lambda: len(blocks_of(self.timeline.read_bytes())) > 1)
        self.assertIsNone(process.poll())

    def open_terminal(self):
        """Returns its keyboard, and the options that start a process on it."""
        try:
            keyboard, terminal = pty.openpty()
        except OSError as error:
            skip_for_want_of("terminal", error)
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)

        def attach():
            default_signals()
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)

        return keyboard, {"stdin": terminal, "start_new_session": True, "preexec_fn": attach}

    def test_keyboard_interrupt_ends_a_shells_loop(self):
        for command in "cat", "":
            keyboard, options = self.open_terminal()
            loop = f'for i in 1; do "$0" record -o "$1" {command}; done; exit 7'
            with subprocess.Popen(["bash", "-c", loop, TIMECORR, self.timeline],
                                  **options) as shell:
                self.wait_for(self.timeline.exists)
                os.write(keyboard, b"\x03")
                self.assertEqual(shell.wait(HANG), -signal.SIGINT)
            self.assertEqual(len(blocks_of(self.timeline.read_bytes())), 1)
            self.timeline.unlink()

    def test_keyboard_interrupt_arrives_once(self):
        keyboard, options = self.open_terminal()
        process = self.start_recording(sys.executable, "-c", WITNESS, **options)
        self.wait_for(self.timeline.exists)
        # Stopped, it cannot send a second signal so soon that the two merge.
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        os.write(keyboard, b"\x03")
        self.assertEqual(process.stdout.readline(), b"0\n")
        size = self.timeline.stat().st_size
        process.send_signal(signal.SIGCONT)
        self.wait_for(lambda: self.timeline.stat().st_size > size)
        process.terminate()
        self.assertEqual(process.stdout.read(), b"")
        self.assertEqual(process.wait(HANG), 0)

    def test_carries_on_without_perf(self):
        result = self.record("echo", "ran", without_perf=True)
        self.assertEqual(self.output(result), b"ran\n")
        self.assertRegex(result.stderr, b"warning: .*without the perf clock.*seccomp")
        convert = ["convert", "--timeline", self.timeline, "--to", "realtime", "--from"]
        self.output(timecorr(*convert, "monotonic", "--unit=ns", text=b"1\n"))
        self.assert_fails(timecorr(*convert, "perf"), 1, "without the perf clock")

    def test_survives_a_filter_that_kills_on_perf(self):
        for action in signal.SIG_DFL, signal.SIG_IGN:
            result = self.record("echo", "ran", without_perf="kill",
                                 preexec_fn=lambda: signal.signal(signal.SIGCHLD, action))
            self.assertEqual(self.output(result), b"ran\n")
            self.assertRegex(result.stderr, b"without the perf clock.*kills.*SystemCallFilter=")
        for command in (["answer", "perf"], ["convert", "--from", "perf", "--to", "tai"],
                        ["convert", "--from", "tai", "--to", "perf"]):
            self.assert_fails(timecorr(*command, without_perf="kill"), 1, "SystemCallFilter=")
        self.output(timecorr("show", self.timeline, without_perf="kill"))


main()
