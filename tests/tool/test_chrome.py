"""timecorr convert: Chrome's trace format."""

import json
import re
from decimal import Decimal
from pathlib import Path

from support import AHEAD, HANG, WALL, MadeUp, made_up_timeline, main, need

TO = "--to boottime"
# <A>B marks A in the input, which becomes B. The boottime clock is 7 s ahead.
MARK = re.compile(r"<([^>]*)>([\d.]+)")
TS, DUR = "<1767000001>1774000001.000", "<5>5.000"
EVENT = f'{{"ph":"X","ts":{TS},"dur":{DUR}}}'
TRACES = {
    "object": f'{{"traceEvents":[{EVENT},{EVENT}],"displayTimeUnit":"ns"}}\n',
    "other members first": f'{{"ts":1,"a":[{{"ts":2}}],"b":{{"ts":3}},"traceEvents":[{EVENT}]}}',
    "array": f"[{EVENT}]",
    "open array": f"[\n{EVENT},\n{EVENT}",
    "open array and a comma": f"[{EVENT},\n",
    "no events": '{"traceEvents":[]}',
    "byte-order mark and spaces": f'\xef\xbb\xbf \r\n[ {{ "ph" : "i" ,\r\n "ts" : {TS} }} ]',
    "sorted keys": f'[{{"args":{{}},"dur":{DUR},"name":"a","ph":"X","ts":{TS}}}]',
    "phase last": f'[{{"ts":{TS},"dur":{DUR},"args":{{"a":[1]}},"ph":"X"}}]',
    "metadata": f'[{{"ts":0,"dur":0,"ph":"M"}},{{"ph":"M"}},{{"ph":"M","ts":{TS}}}]',
    "what stays": f'[{{"ph":"X","tts":1767000001,"tdur":5,"name":"\\"ts\\":1\xff","ts":{TS},'
                  '"dur":-1,"args":{"ts":1767000001,"dur":5,"traceEvents":[{"ts":1767000001}]}}]',
    "floats": '[{"ph":"X","ts":<1767000001.1230001>1774000001.123,'
              '"dur":<0.30000000000000004>0.300},{"ph":"X","ts":<1.767e9>1774000000.000,'
              '"dur":<5e-3>0.005}]',
    "strings": f'[{{"ph":"X","ts":"{TS}","dur":"{DUR}"}}]',
    "samples": f'{{"traceEvents":[],"samples":[{{"ts":{TS},"sf":1}}],"systemTraceEvents":""}}',
}


class Chrome(MadeUp):
    def test_only_the_times_change(self):
        for name, marked in TRACES.items():
            for options in TO, f"{TO} --format chrome":
                with self.subTest(name):
                    self.assertEqual(self.converted(options, MARK.sub(r"\1", marked)),
                                     MARK.sub(r"\2", marked))

    def test_input_may_be_cut_anywhere(self):
        for name in "byte-order mark and spaces", "sorted keys", "floats", "strings", "phase last":
            process = self.start("convert", "--timeline", self.timeline, "--from=mono", "--to=boot")
            for byte in MARK.sub(r"\1", TRACES[name]).encode("latin-1"):
                self.send(process, bytes([byte]))
            self.assertEqual(process.communicate(timeout=HANG),
                             (MARK.sub(r"\2", TRACES[name]).encode("latin-1"), b""))

    def test_a_duration_is_converted_by_both_ends(self):
        self.timeline.write_bytes(made_up_timeline(raw_ppm=100))
        text = '[{"ph":"X","ts":1761000000,"dur":2000000}]'
        (event,) = json.loads(self.converted("--to monotonic_raw", text))
        self.assertAlmostEqual(event["ts"], 1761000100, delta=0.002)
        self.assertAlmostEqual(event["dur"], 2000200, delta=0.002)

    def test_decimals_follow_as(self):
        self.timeline.write_bytes(made_up_timeline(ahead=AHEAD | {"boottime": 7 * 10**9 + 456}))
        for form, ts, dur in ("us", "1774000000", "2"), ("same", "1774000000.9", "1.7"):
            self.assertEqual(
                self.converted(f"{TO} --as {form}", '[{"ph":"X","ts":1767000000.5,"dur":1.7}]'),
                f'[{{"ph":"X","ts":{ts},"dur":{dur}}}]')

    def test_other_units_become_microseconds(self):
        for options, ts, dur in [("--from ticks", 1767000000123, 1500),
                                 ("--unit ms", 1767000.000123, 0.0015)]:
            self.assertEqual(
                self.converted(f"{TO} {options}", f'[{{"ph":"X","ts":{ts},"dur":{dur}}}]'),
                '[{"ph":"X","ts":1774000000.123,"dur":1.500}]')

    def test_pytorchs_base_is_added_wherever_it_stands(self):
        base = 224 * 7889238 * 10**9
        ts = (WALL + 1767 * 10**9 - base) // 1000
        members = [f'"baseTimeNanoseconds":<{base}>0',
                   f'"traceEvents":[{{"ph":"X","ts":<{ts}.5>1767000000.500,"dur":{DUR}}}]']
        for order in members, members[::-1]:
            marked = "{" + ",".join(order) + "}"
            self.assertEqual(self.converted("--from realtime --to mono", MARK.sub(r"\1", marked)),
                             MARK.sub(r"\2", marked))
        events = MARK.sub(r"\1", members[1])
        for text, words in [(f'{{{events},"baseTimeNanoseconds":5}}', "move baseTime"),
                            (f"{{{events}}}", "--from")]:
            self.assert_fails(self.convert("--from realtime --to mono", text), 1, words)

    def test_refusals(self):
        event = MARK.sub(r"\1", EVENT)
        for options, text, *words in [
            ("", f'{{"traceEvents":[{event}', "cut short"),
            ("", f"[{event[:-1]}", "cut short"),
            ("", f"[{event},\n\n{event[:-1]},}}]", "line 3", "byte 73"),
            ("", f"{event}\n{event}\n", "line 2", "--pattern"),
            ("", '[{"ts":1767000001}]', "--pattern"),
            ("", '[{"time":1767000001}]', "no stamp", "--pattern"),
            ("--format chrome", "1767000001,a\n", "byte"),
            ("", '[{"ph":"i","ts":-5}]', "'-5'", "negative"),
            ("", '[{"ph":"i","ts":"soon"}]', "'soon'"),
            ("", '[{"ph":"i","ts":1e400}]', "'1e400'"),
            ("", f"[{event},[{event}]]", "nested"),
            ("", f'[{event},{{"ph":"i","ts":[1767000001]}}]', "nested"),
            ("", f'[{event},{{"ph":"i","ts":{{"us":1767000001}}}}]', "nested"),
            ("", '[{"ph":"i","ts":1767000001,"ts":1767000002}]', "twice"),
            ("", '[{"ph":"X","ts":1767000001,"dur":1e30}]', "'1e30'"),
            ("", f'{{"traceEvents":[{event}],"systemTraceEvents":"a-1"}}', "--format ftrace"),
            ("", f'[{{"a":"{"x" * 9 * 2**20}"}}]', "8 MiB"),
            ("", f'[{{"dur":5,"a":"{"x" * 2**21}","ts":1767000001}}]', "1 MiB"),
            *((option, f"[{event}]", "microseconds")
              for option in ["--as iso", "--as s", "--error", "--prefix", "--to ticks"]),
        ]:
            with self.subTest(options=options, text=text[:60]):
                self.assert_fails(self.convert(options, text), 1, *words)

    def test_a_large_argument_passes(self):
        marked = f'[{EVENT[:-1]},"args":{{"snapshot":"{"x" * 3 * 2**20}"}}}},{EVENT}]'
        self.assertTrue(self.converted(TO, MARK.sub(r"\1", marked)) == MARK.sub(r"\2", marked))

    def test_one_long_line_takes_constant_memory(self):
        def peak_kib():
            status = Path(f"/proc/{process.pid}/status").read_text()
            return int(re.search(r"VmHWM:\s+(\d+)", status)[1])

        with open("/dev/null", "wb") as null:
            process = self.start("convert", "--timeline", self.timeline, "--from=mono", "--to=boot",
                                 stdout=null)
        megabyte = MARK.sub(r"\1", EVENT + ",").encode() * 30000
        self.send(process, b"[" + megabyte)
        early = peak_kib()
        self.send(process, megabyte * 16)
        self.assertLess(peak_kib() - early, 1024)
        self.assertEqual((process.communicate(timeout=HANG)[1], process.returncode), (b"", 0))

    def test_nodes_own_trace(self):
        need("node")
        program = ("console.log(Date.now()); console.time('span'); "
                   "setTimeout(() => { console.timeEnd('span'); console.log(Date.now()) }, 20)")
        lines = self.output(self.record("node", "--trace-event-categories", "v8,node,node.console",
                                        "-e", program, cwd=self.folder)).splitlines()
        text = (self.folder / "node_trace.1.log").read_text()
        converted = self.converted("", text)
        times = r'"(ts|dur)":[\d.]+'
        self.assertTrue(re.sub(times, "", converted) == re.sub(times, "", text))
        span = [event["ts"] for event in json.loads(converted, parse_float=Decimal)["traceEvents"]
                if event["name"] == "time::span"]
        self.assertEqual(len(span), 2)
        # node cuts its stamps off at the microsecond, and its dates at the millisecond.
        self.assertTrue(int(lines[0]) * 1000 - 1 <= span[0] < span[1] < (int(lines[2]) + 1) * 1000)


main()
