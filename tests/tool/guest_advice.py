"""The advice on ftrace's clocks is taken from the messages, and followed on a real kernel.

The kernel's own stamps give the truth: a second trace, on the monotonic clock, gets a marker before
and after each one that is converted. The arguments start the guest; see in-guest.
"""

import os
import re
import subprocess
import sys

from support import TIMECORR, Case, main, timecorr

GUEST = sys.argv[1:]
del sys.argv[1:]
# The guest distrusts its counter, as a machine must for the advice on the tick source to be given.
# Counted instructions keep its timer ticks from being late, which would stop its perf clock.
OPTIONS = ["--icount", "--append", "tsc=unstable", "--env", "PATH=/bin:/usr/bin"]
SCRIPT = """
set -e
cd /tmp
tracing=/sys/kernel/tracing truth=/sys/kernel/tracing/instances/truth
mount -t tracefs tracefs $tracing
mkdir $truth
echo mono >$truth/trace_clock
mark() {{
	echo "for i in 1 2 3; do echo $1 before >$truth/trace_marker; \\
		echo $1 >$tracing/trace_marker; echo $1 after >$truth/trace_marker; done"
}}
convert() {{
	"$0" convert --timeline clocks --to monotonic --error "$@"
}}

{set_clock}
"$0" record -o clocks -- sh -c "$(mark set)"
convert {give_from} $tracing/trace

# trace-cmd loses a command that ends before its own reader has started.
"$0" record -o clocks -- {trace_cmd} -e sched_process_exec sh -c "sleep 0.1; $(mark recorded)"
trace-cmd report -t | convert {give_from}

echo x86-tsc >$tracing/trace_clock
echo 1 >$tracing/tracing_on
if convert --from x86-tsc $tracing/trace; then exit 1; fi
{set_source} "$0" record -o clocks -- sh -c "$(mark counted)"
convert --from x86-tsc $tracing/trace

cat $truth/trace
"""


class GuestAdvice(Case):
    def advice(self):
        local = timecorr("convert", "--from", "local", "--to", "tai").stderr.decode()
        self.record("true", env=os.environ | {"TIMECORR_SOURCE": "system"})
        tsc = timecorr("convert", "--timeline", self.timeline, "--from", "x86-tsc", "--to", "tai")
        return {"set_clock": re.search("after '(.*?)'", local)[1],
                "trace_cmd": re.search("or with '(.*?)'", local)[1],
                "give_from": re.search("give (.*)", local)[1],
                "set_source": re.search("record with (.*)", tsc.stderr.decode())[1]}

    def test_markers_convert_within_their_bounds(self):
        script = SCRIPT.format(**self.advice())
        guest = subprocess.run([*GUEST, *OPTIONS, "/bin/sh", "-c", script, TIMECORR], check=False,
                               stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        log = guest.stdout
        self.assertEqual(guest.returncode, 0, log)
        for name in "set", "recorded", "counted":
            results = re.findall(rf"(?m) (\d+)\+-(\d+): .*: {name}$", log)
            before, after = (re.findall(rf"(?m) (\d+)\.(\d{{6}}): .*: {name} {side}$", log)
                             for side in ("before", "after"))
            self.assertEqual(len(results), 3, log)
            for (value, bound), low, high in zip(results, before, after, strict=True):
                value, bound = int(value), int(bound)
                low, high = (int("".join(stamp)) * 1000 for stamp in (low, high))
                # The kernel rounds each of the two stamps to the microsecond.
                self.assertTrue(low - 1000 - bound <= value <= high + 1000 + bound, log)
                # ftrace's default clock is tens of milliseconds away, which a bound must not cover.
                self.assertLess(bound, 20 * 10**6, log)


main()
