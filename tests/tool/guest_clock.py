"""A guest's kernel messages get this machine's time, through `record --clock` on a serial line.

A second line gives the truth: the guest logs a message when told to, and then says that it has.
The arguments start the guest; see in-guest.
"""

import os
import re
import select
import statistics
import subprocess
import sys
import time

from support import HANG, TIMECORR, Case, main, timecorr

GUEST = sys.argv[1:]
del sys.argv[1:]
BOOT_S = 300
MESSAGES = 20
# The ports stay terminals, which echo and write CRLF. At 9600 baud each request would wait 4 ms.
SCRIPT = """
exec 3<>/dev/ttyS1 4<>/dev/ttyS2
/bin/stty 115200 <&3
/bin/stty 115200 <&4
"$0" answer perf <&3 >&3 &
echo done >&4
while read -r word <&4 && [ "$word" != end ]; do
	echo "mark $word" >/dev/kmsg
	echo done >&4
done
/bin/dmesg
"""


class GuestClock(Case):
    def make_port(self, name):
        ends = [self.folder / f"{name}.{end}" for end in ("in", "out")]
        for end in ends:
            os.mkfifo(end)
        return ends

    def test_kernel_messages_are_dated_within_their_bounds(self):
        requests, answers = self.make_port("clock")
        orders, replies = (os.open(end, os.O_RDWR) for end in self.make_port("truth"))
        log = self.folder / "log"

        def await_reply(timeout):
            reply = b""
            while not reply.endswith(b"done\r\n"):
                self.assertTrue(select.select([replies], [], [], timeout)[0], log.read_text())
                reply += os.read(replies, 100)
            return time.time_ns()

        started = time.time_ns()
        ports = f"-serial pipe:{self.folder}/clock -serial pipe:{self.folder}/truth"
        with log.open("w") as console:
            guest = subprocess.Popen([*GUEST, "--qemu", ports, "/bin/sh", "-c", SCRIPT, TIMECORR],
                                     stdout=console, stderr=console)
        self.addCleanup(guest.wait)
        self.addCleanup(os.write, orders, b"end\n")
        booted = await_reply(BOOT_S)

        recording = self.start("record", "-o", self.timeline, "--clock",
                               f"vm=cat {answers} & cat >{requests}", "cat")
        self.wait_for(lambda: re.search(rb"\nvm +\d", timecorr("show", self.timeline).stdout))
        brackets = []
        for number in range(MESSAGES):
            time.sleep(0.07)
            before = time.time_ns()
            os.write(orders, b"%d\n" % number)
            brackets.append((before, await_reply(HANG)))
        _, errors = recording.communicate(timeout=HANG)
        self.assertEqual(recording.returncode, 0, errors)
        self.assertRegex(errors, rb"\A(.*has not answered.*\n)?\Z")
        os.write(orders, b"end\n")
        self.assertEqual(guest.wait(HANG), 0, log.read_text())

        result = timecorr("convert", "--timeline", self.timeline, "--from", "vm", "--to",
                          "realtime", "--error", log)
        self.assertIn(b"the result is an estimate", result.stderr)
        dated = [(int(value), int(bound), text) for value, bound, text in
                 re.findall(r"(?m)^\[ *(\d+)\+-(\d+)\] (.*)", self.output(result).decode())]
        marks = [message for message in dated if message[2].startswith("mark ")]
        early = dated[:dated.index(marks[0])]
        self.assertGreater(len(early), 100)
        self.assertTrue(started < early[0][0] < booted, (started, early[0], booted))
        for (value, bound, text), (before, after) in zip(marks, brackets, strict=True):
            # The kernel cuts its stamps off at the microsecond.
            self.assertTrue(before - 1000 - bound <= value <= after + bound,
                            (text, value - before, after - before, bound))
        self.assertLess(min(bound for _, bound, _ in marks), 50 * 10**6)
        print(f"median bound {statistics.median(bound for _, bound, _ in marks):.0f} ns; "
              f"median truth {statistics.median(b - a for a, b in brackets):.0f} ns wide")


main()
