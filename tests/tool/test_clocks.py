"""record --clock, answer, and added clocks in convert and show."""

import os
import re
import select
import shlex
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import peer
from support import HANG, TIMECORR, Case, blocks_of, main, need_perf_clock, seconds, timecorr

SLOW = "has not answered"


class Clocks(Case):
    def known(self, name, expression="ns"):
        (self.folder / name).touch()
        return shlex.join([sys.executable, "-BS", peer.__file__, str(self.folder / name),
                           expression])

    def logged(self, name, command):
        """Counts a command's requests as a peer of ours does."""
        (self.folder / name).touch()
        return f"tee {self.folder / name} | {command}"

    def start_with(self, peers, *command, **options):
        clocks = [f"--clock={name}={line}" for name, line in peers.items()]
        return self.start("record", "-o", self.timeline, *clocks, "--", *command, **options)

    def wait_for_answers(self, names, count):
        """Waits for this many more from each."""
        goals = {log: log.stat().st_size + count for log in map(self.folder.joinpath, names)}
        self.wait_for(lambda: all(log.stat().st_size >= goal for log, goal in goals.items()))

    def wait_for_warnings(self, process, names):
        """Returns all that the process has written to standard error by then."""
        errors = b""
        while not all(f"warning: {name}: ".encode() in errors for name in names):
            self.assertTrue(select.select([process.stderr], [], [], HANG)[0], errors)
            more = os.read(process.stderr.fileno(), 4096)
            self.assertTrue(more, errors)
            errors += more
        return errors

    def record_with(self, peers, answering, warned=()):
        """Returns an instant among the samples, and each peer's warning."""
        process = self.start_with(peers, "cat")
        self.wait_for_answers(answering, 4)
        middle = time.monotonic_ns()
        self.wait_for_answers(answering, 3)
        early = self.wait_for_warnings(process, warned)
        output, late = process.communicate(b"input\n", HANG)
        errors = early + late
        self.assertEqual((process.returncode, output), (0, b"input\n"), errors)
        warnings = re.findall(r"timecorr: warning: ([\w.-]+): (.*)", errors.decode())
        self.assertEqual(len(warnings), len(dict(warnings)), errors)
        return middle, dict(warnings)

    def convert(self, source, target, *options, **more):
        return timecorr("convert", "--timeline", self.timeline, "--from", source, "--to", target,
                        *options, **more)

    def converts_surely(self, value):
        return self.convert("vm", "tai", "--value", value).stderr == b""

    def bounds(self, name, instants, shown=peer.shown, unit=("--unit=ns",)):
        """Checks both directions against the truth, and gives the bounds of one."""
        values = list(map(shown, instants))
        for source, target, stamps, truths in [("monotonic", name, instants, values),
                                               (name, "monotonic", values, instants)]:
            lines = self.output(self.convert(source, target, "--error", *unit, "--value",
                                             *stamps)).split()
            results = [tuple(map(int, line.split(b"+-"))) for line in lines]
            for (value, bound), truth in zip(results, truths, strict=True):
                self.assertLessEqual(abs(value - truth), bound, (source, target))
        return [bound for _, bound in results]

    def check(self, name, middle):
        return min(self.bounds(name, range(middle - 10**9, middle + 10**9, 10**7)))

    def assert_warned(self, warnings, expected):
        """A loaded machine can make any peer slow, which takes the place of its warning."""
        for name in {*warnings, *expected}:
            if SLOW not in warnings.get(name, ""):
                self.assertIn(expected.get(name, "no warning"), warnings.get(name, "no warning"))

    def test_a_peers_clock_converts_within_its_bound(self):
        forms = {"plain": "ns", "seconds": "seconds(ns, 9)", "crlf": r"f' {ns}\r'",
                 "echo": r"f'\r\n{ns}'", "ms": "ns // 10**6", "us": "ns // 1000",
                 "hundreds": "ns // 100", "fraction": "seconds(ns * 1000, 3)"}
        peers = {name: self.known(name, form) for name, form in forms.items()}
        peers["banner"] = "echo Welcome; echo; " + self.known("banner")
        peers["number"] = "echo 42; sleep 0.3; " + self.known("number")
        # This one reads each request at once, so that nothing but the stamps shows the fault.
        peers["stale"] = "cat | " + self.known(
            "stale", "n == 0 and print(42, flush=True) or sleep(0.15) or ns")
        peers["chatter"] = self.known("chatter", r"f'{ns:0999}\n\0\n12 lost\n{ns}'")
        middle, warnings = self.record_with(peers, peers)
        self.assert_warned(warnings, {"banner": "'Welcome'", "number": "unasked",
                                      "stale": "unasked", "chatter": "'000"})
        self.assertLess(min(self.check(name, middle) for name in peers), 20 * 10**6)
        for name in peers:
            result = self.convert(name.upper(), "monotonic", "--value", peer.shown(middle))
            self.assertEqual((result.returncode, result.stderr), (0, b""), name)

    def test_the_bound_covers_late_and_coarse_answers(self):
        forms = {"late": "sleep(0.13) or ns", "once": "sleep(0.45 * (n == 2)) or ns",
                 "cut": "seconds(ns, 1)", "rounded": "seconds(ns + 5 * 10**7, 1)",
                 "trimmed": "seconds(ns, 2 + n % 2 * 7)"}
        middle, warnings = self.record_with({name: self.known(name, form)
                                             for name, form in forms.items()}, forms)
        self.assert_warned(warnings, {})
        for name in forms:
            self.check(name, middle)

    def test_a_bad_peer_gets_one_warning_and_spoils_no_other(self):
        bad = {"missing": ("./missing", "ended"), "dead": ("true", "ended"),
               "killed": ("read a; printf 123; kill -9 $$", "ended"),
               "flood": ("yes", "'y'"), "zeros": ("cat /dev/zero", "too much"),
               "blanks": ("yes ''", "too much"), "numbers": ("yes 1", "unasked"),
               "deaf": ("while sleep 0.15; do date +%s%N; done", "unasked"),
               "twice": (self.known("twice", r"f'{ns}\n{ns}'"), "unasked"),
               "rubbish": ("while read a; do echo no; done", "'no'"),
               "mute": ("sleep 1000", "first sample"), "mirror": ("cat", "first sample")}
        peers = {name: command for name, (command, _) in bad.items()}
        good = {"good": self.known("good"),
                "stray": self.known("stray", r"f'{ns}' + '\n7' * (n == 2)"),
                "early": self.known("early", r"'7\n' * (n == 4) + f'{ns}'"),
                "stepped": self.known("stepped", "ns + 1000 * 10**9 * (n > 2)")}
        middle, warnings = self.record_with(peers | good, ["good", "stepped"],
                                            {*bad, "stray", "early", "stepped"} - {"mute", "mirror"})
        self.assert_warned(warnings, {name: words for name, (_, words) in bad.items()}
                           | {"stray": "before '7'", "early": "unasked", "stepped": "jumps"})
        for name in "good", *(name for name in ("stray", "early") if SLOW not in warnings[name]):
            self.check(name, middle)
        shown = self.output(timecorr("show", self.timeline)).decode()
        for name in bad:
            self.assert_fails(self.convert(name, "tai", "--value", 1), 1, f"sample of the {name} ")
            self.assertRegex(shown, rf"(?m)^{name} +unknown +unknown$")

    def test_a_slow_start_holds_up_nothing_and_is_not_mistaken(self):
        gate = self.folder / "gate"
        os.mkfifo(gate)
        process = self.start_with({"vm": f"read a <{gate}; {self.known('vm')}"}, "cat")
        self.assertIn(SLOW, process.stderr.readline().decode())
        self.wait_for(lambda: len(blocks_of(self.timeline.read_bytes())) >= 3)
        gate.write_text("\n")
        self.wait_for_answers(["vm"], 4)
        self.assertEqual(process.communicate(timeout=HANG), (b"", b""))
        self.check("vm", time.monotonic_ns())

    def test_a_banner_does_not_hide_the_end_of_a_peer(self):
        errors = self.folder / "errors"
        with errors.open("wb") as file:
            self.start_with({"vm": "echo Welcome; for i in 1 2 3; do read a; date +%s%N; done"},
                            "cat", stderr=file)
        self.wait_for(lambda: "has ended" in errors.read_text())
        self.assertEqual(errors.read_text().count("warning"), 2)

    def test_no_peer_or_child_of_one_outlives_the_recording(self):
        def keyboard(process):
            os.killpg(process.pid, signal.SIGINT)

        def kill_all(process):
            os.killpg(process.pid, signal.SIGKILL)

        def ends(end):
            """Each process of the peer holds a pipe open."""
            reader, writer = os.pipe()
            fifo = f"/proc/{os.getpid()}/fd/{writer}"
            stubborn = (f"exec 4>{fifo}; trap '' HUP INT TERM; kill 0; sleep {HANG * 2} & "
                        f"echo >&4; exec timeout {HANG * 2} sleep {HANG * 2}")
            process = self.start_with({"vm": stubborn}, "cat", start_new_session=True)
            os.read(reader, 1)
            os.close(writer)
            end(process)
            process.wait(HANG)
            with open(reader, "rb") as pipe:
                return select.select([pipe], [], [], HANG)[0] and not pipe.read()

        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(ends, [subprocess.Popen.communicate, keyboard,
                                                  subprocess.Popen.kill, kill_all])), [True] * 4)

    def test_a_peers_child_in_a_process_group_of_its_own_ends_too(self):
        """The survivor would hold standard error open."""
        for end in subprocess.Popen.poll, subprocess.Popen.kill:
            process = self.start_with(
                {"vm": f"timeout {HANG * 2} sh -c 'echo ready >&2; sleep {HANG * 2}'; true"}, "cat")
            while process.stderr.readline() not in (b"ready\n", b""):
                continue
            end(process)
            process.communicate(timeout=HANG)

    def test_the_stream_carries_the_clock(self):
        process = self.start_with({"vm": self.known("vm")})
        self.wait_for_answers(["vm"], 3)
        middle = time.monotonic_ns()
        self.wait_for(lambda: self.converts_surely(peer.shown(middle)))
        process.kill()
        process.wait(HANG)
        self.assertGreater(len(blocks_of(self.timeline.read_bytes())), 1)
        self.check("vm", middle)

    def test_the_commands_last_moment_is_covered(self):
        def is_covered():
            process = self.start_with({"vm": self.known("vm")}, "cat")
            self.wait_for_answers(["vm"], 3)
            time.sleep(0.02)
            last = peer.shown(time.monotonic_ns())
            process.communicate(timeout=HANG)
            return self.converts_surely(last)

        # The recording does not wait for a peer that a loaded machine keeps from running.
        self.assertTrue(any(is_covered() for _ in range(10)))

    def test_a_short_command_lies_between_samples(self):
        def is_covered():
            process = self.start_with({"vm": self.known("vm")}, sys.executable, "-Sc",
                                      "import time; print(time.monotonic_ns())")
            output, errors = process.communicate(timeout=HANG)
            return not errors and self.converts_surely(peer.shown(int(output)))

        # The recording does not wait long for a peer that a loaded machine keeps from running.
        self.assertTrue(any(is_covered() for _ in range(3)))

    def test_a_signal_before_the_first_sample_keeps_the_command_from_running(self):
        def is_kept():
            process = self.start_with({"vm": "echo ready >&2; cat"}, "echo", "ran")
            process.stderr.readline()
            process.terminate()
            return (process.communicate(timeout=HANG)[0], process.returncode) == (b"", 143)

        self.assertTrue(any(is_kept() for _ in range(3)))

    def test_answer_and_date_serve_and_logs_convert(self):
        wall = time.time_ns() - time.monotonic_ns()
        middle, warnings = self.record_with({
            "vm": self.logged("vm", f"{TIMECORR} answer monotonic"),
            "wall": self.logged("wall", "while read a; do date +%s%N; done"),
        }, ["vm", "wall"])
        self.assert_warned(warnings, {})
        # Nearer to the boot, the error of the rate over a long uptime could give a result below 0.
        self.bounds("vm", [middle // 2, middle], lambda ns: ns)
        value, bound = self.output(self.convert("realtime", "wall", "--error", "--value",
                                                middle + wall)).split(b"+-")
        self.assertLessEqual(abs(int(value) - middle - wall), int(bound))

        date = r"\d{4}-\d\d-\d\dT[\d:.]+Z"
        result = self.convert("vm", "realtime", "--iso",
                              text=f"[    0.000000] a\n[{seconds(middle, 6)}] b\n".encode())
        self.assertRegex(self.output(result).decode(), rf"\A\[ *{date}\] a\n\[{date}\] b\n\Z")
        self.assertRegex(result.stderr, rb"\A.*line 1: the result is an estimate.*\n\Z")
        result = self.convert("vm", "tai", "--format", "perf",
                              text=f"# clockid: monotonic (1)\nsh 1 {seconds(middle)}: x".encode())
        self.assertEqual((result.returncode, result.stderr), (0, b""))

        # Dates go with a clock that counts from 1970, and with no other.
        dated = self.output(self.convert("vm", "wall", "--iso", "--value", middle))
        self.output(self.convert("wall", "vm", text=dated))
        self.assert_fails(self.convert("vm", "wall", text=dated), 1, "is a date")
        self.assert_fails(self.convert("wall", "vm", "--iso"), 2, "--to realtime")
        self.assert_fails(self.convert("wall", "vm", text=b"[ 1.000000] a\n"), 1, "the wall clock")
        self.assert_fails(self.convert("other", "vm"), 2, "'other'", "timecorr show")
        self.assertRegex(self.output(timecorr("show", self.timeline)).decode(),
                         rf"\nvm( +\d+\.\d{{9}}){{2}}\nwall( +{date}){{2}}\n\Z")

    def test_a_clock_that_does_not_count_ns_is_like_ticks(self):
        """Its name is also a spelling of boottime, which it comes before."""
        self.timeline.write_bytes(subprocess.check_output([os.environ["DEVICE"]], timeout=HANG))
        now = time.monotonic_ns() // 40 * 40
        self.bounds("boot", [now], lambda ns: ns // 40, unit=())
        self.assert_fails(self.convert("boot", "tai", "--value", "1.5"), 1, "fraction")
        self.assert_fails(self.convert("boot", "tai", "--unit", "us"), 2, "boot", "no unit")
        self.assert_fails(self.convert("tai", "boot", "--as", "s"), 2, "boot", "no unit")
        self.assertRegex(self.output(timecorr("show", self.timeline)), rb"\nboot +\d+ +\d+\n\Z")

    def test_a_bad_clock_is_refused_before_anything_runs(self):
        ran = self.folder / "ran"
        for clocks, words in [
            *(([bad], "NAME=COMMAND") for bad in ["vm", "vm="]),
            *(([f"{name}=true"], "1 to 31") for name in ["", "a b", "é", "x" * 32, "x" * 99]),
            *(([f"{name}=true"], f"called '{name}'")
              for name in ["perf", "Realtime", "mono", "tsc", "local", "FIRST"]),
            ([f"c{n}=true" for n in range(16)], "16 times"),
        ]:
            with self.subTest(clocks):
                options = [f"--clock={clock}" for clock in [f"first=touch {ran}", *clocks]]
                self.assert_fails(timecorr("record", "-o", self.timeline, *options, "touch", ran),
                                  2, words)
                self.assertEqual(os.listdir(self.folder), [])

    def test_answer_reads_its_clock_for_each_line(self):
        for name, clock in ("realtime", time.CLOCK_REALTIME), ("boot", time.CLOCK_BOOTTIME):
            process = self.start("answer", name, bufsize=0)
            for request in b"\n", b"\r\n", b"any text\n":
                before = time.clock_gettime_ns(clock)
                process.stdin.write(request)
                self.assertTrue(before <= int(process.stdout.readline())
                                <= time.clock_gettime_ns(clock))
            self.assertEqual(process.communicate(timeout=HANG), (b"", b""))
            self.assertEqual(process.returncode, 0)
        for arguments in [], ["ticks"], ["utc"], ["tai", "tai"]:
            self.assert_fails(timecorr("answer", *arguments), 2, "--help")
        self.assert_fails(timecorr("answer", "perf", without_perf=True), 1, "perf clock")
        with open("/dev/null", "wb") as unreadable:
            self.assert_fails(timecorr("answer", "tai", text=None, stdin=unreadable), 1,
                              "standard input")
        with open("/dev/full", "wb") as full:
            self.assert_fails(timecorr("answer", "tai", text=b"\n", stdout=full), 1, "No space")

    def test_answer_gives_the_perf_clock(self):
        need_perf_clock()
        middle, _ = self.record_with({"vm": self.logged("vm", f"{TIMECORR} answer perf")}, ["vm"])
        (direct, direct_bound), (asked, bound) = (
            map(int, self.output(self.convert("monotonic", clock, "--error", "--value",
                                              middle)).split(b"+-")) for clock in ("perf", "vm"))
        self.assertLessEqual(abs(direct - asked), direct_bound + bound)


main()
