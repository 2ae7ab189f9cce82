"""The manual's clock snapshots and our traces, as Perfetto's trace processor reads them.

The script `perfetto` fetches that and runs this. The numbers of fields are those of Perfetto's
trace.proto and trace_processor.proto.
"""

import ctypes
import json
import os
import re
import time

from support import ROOT, Case, doc_blocks, main, program, trace_events, with_paths

APPEND, FINISH, QUERY = 1, 2, 3
# Perfetto's number for each clock, and the kernel's.
CLOCKS = {1: time.CLOCK_REALTIME, 3: time.CLOCK_MONOTONIC, 5: time.CLOCK_MONOTONIC_RAW,
          6: time.CLOCK_BOOTTIME}
PERF = 10


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def fields(message, number):
    """The values of one field of a message that has only integers and strings."""
    at = 0

    def read_varint():
        nonlocal at
        at += 1
        byte = message[at - 1]
        return byte if byte < 128 else byte & 127 | read_varint() << 7

    while at < len(message):
        key, value = read_varint(), read_varint()
        if key & 7 == 2:
            value, at = message[at:at + value], at + value
        if key >> 3 == number:
            yield value


def instant(name, clock, ns):
    """A packet with an instant event of the track 1."""
    event = field(9, 3) + field(11, 1) + field(23, name.encode())
    return field(1, field(8, ns) + field(58, clock) + field(10, 1) + field(11, event))


class Perfetto(Case):
    def query(self, trace, columns, table):
        """Loads a trace, which must raise no error or loss of data, and returns a query's rows."""
        queries = [f"select json_group_array(json_array({columns})) from {table}",
                   "select json_group_array(name) from stats where severity != 'info' and value > 0"]
        requests = [field(2, APPEND) + field(101, trace), field(2, FINISH),
                    *(field(2, QUERY) + field(103, field(1, sql.encode())) for sql in queries)]
        replies = self.run_program("node", ROOT / "tests/examples/perfetto.js", program("PERFETTO"),
                                   input=b"".join(field(1, request) for request in requests)).stdout
        answers = []
        for reply in fields(replies, 1):
            for result in fields(reply, 203):
                self.assertEqual(list(fields(result, 2)), [])
                answers += [json.loads(text.rstrip(b"\0")) for batch in fields(result, 3)
                            for text in fields(batch, 5) if text]
        rows, faults = answers
        self.assertEqual(faults, [])
        return rows

    def test_the_manuals_snapshot_puts_every_clock_on_boottime(self):
        (code,) = [code for _, _, code in doc_blocks("c") if "clock_snapshot" in code]
        self.run_program("cc", f"-I{ROOT}/include", self.write("snapshot.c", code.encode()),
                         program("LIBRARY"), f"-Wl,-rpath,{os.path.dirname(program('LIBRARY'))}")
        library, perf_ns = ctypes.CDLL(program("LIBRARY")), ctypes.c_uint64()
        has_perf = library.timecorr_perf_clock(ctypes.byref(perf_ns)) == 0

        def read(clock):
            if clock != PERF:
                return time.clock_gettime_ns(CLOCKS[clock])
            library.timecorr_perf_clock(ctypes.byref(perf_ns))
            return perf_ns.value

        def bracket(clock):
            return min(((read(6), read(clock), read(6)) for _ in range(100)),
                       key=lambda times: times[2] - times[0])

        # Perfetto applies no rate, so the clocks' offsets are measured either side of the snapshot.
        clocks = [*CLOCKS, *[PERF] * has_perf]
        earlier = {clock: bracket(clock) for clock in clocks}
        printed = re.findall(rb"clock_id: (\d+) timestamp: (\d+)", self.run_program("./a.out").stdout)
        later = {clock: bracket(clock) for clock in clocks}
        snapshot = b"".join(field(1, field(1, int(clock)) + field(2, int(ns)))
                            for clock, ns in printed)
        trace = field(1, field(6, snapshot)) + field(1, field(60, field(1, 1)))
        trace += b"".join(instant(str(clock), clock, later[clock][1]) for clock in clocks)
        placed = {int(name): ns for name, ns in self.query(trace, "name, ts", "slice")}
        self.assertCountEqual(placed, clocks)
        for clock in clocks:
            offsets = [boot - ns for before, ns, after in (earlier[clock], later[clock])
                       for boot in (before, after)]
            offset = placed[clock] - later[clock][1]
            print(f"clock {clock}: {offset - min(offsets)} ns into {max(offsets) - min(offsets)}")
            # The snapshot has an error of its own, which is largest for the perf clock.
            self.assertTrue(min(offsets) - 2000 <= offset <= max(offsets) + 2000, clock)

    def check_spans(self, record, read):
        """Perfetto must find the trace's own spans, threads and nesting, at the time of the run."""
        before = time.monotonic_ns()
        self.run_program(*record)
        after = time.monotonic_ns()
        trace = read()
        events = [{**span, "depth": span["path"].count("/")}
                  for span in with_paths(trace_events(trace, "X"))]
        events += [{**sample, "depth": 0} for sample in trace_events(trace, "I")]
        rows = self.query(trace, "tid, depth, ts, dur, ifnull(thread_dur, 0), slice.name",
                          "slice join thread_track on track_id = thread_track.id "
                          "join thread using (utid)")
        self.assertEqual(len(rows), len(events))
        self.assertGreater(len(rows), 100)
        events.sort(key=lambda event: (event["tid"], event["depth"], event["begin"]))
        for (tid, depth, *times, name), event in zip(sorted(rows), events):
            self.assertEqual((tid, depth, name), (event["tid"], event["depth"], event["name"]))
            self.assertTrue(before < times[0] <= times[0] + times[1] < after, event)
            for ns, key in zip(times, ["ts", "dur", "tdur"]):
                # Perfetto reads microseconds as doubles, and rounds the nanoseconds down.
                self.assertAlmostEqual(ns, event.get(key, 0) * 1000, delta=1 + (ns >> 51), msg=event)

    def converted(self, name):
        return lambda: self.run_program(program("TRACE_CONVERT"), name).stdout

    def need(self, name, why):
        if not os.path.exists(program(name)):
            self.skipTest(why)

    def test_the_profilers_trace(self):
        self.check_spans([program("PROFILER"), ROOT / "include/timecorr.h"],
                         (self.folder / "trace.json").read_bytes)

    def test_the_lua_trace(self):
        self.need("LUA_TRACE", "Lua 5.4 is not installed")
        self.check_spans([program("LUA_TRACE"), ROOT / "examples/lua/queens.lua"],
                         self.converted("lua.trace"))

    def test_the_jvm_trace(self):
        self.need("JVM_TRACE", "no JDK is installed")
        self.run_program("javac", "-d", ".", ROOT / "examples/jvm/Primes.java")
        self.check_spans(["java", f"-agentpath:{program('JVM_TRACE')}=only=Primes", "Primes"],
                         self.converted("jvm.trace"))

    def test_nodes_trace_keeps_its_spans_on_the_wall_clock(self):
        self.need("TIMECORR", "the command is not built")
        trace, before = self.folder / "node_trace.1.log", time.time_ns()
        self.run_program(program("TIMECORR"), "record", "-o", "clocks", "--", "node",
                         "--trace-event-categories", "v8,node", "-e", "setTimeout(() => {}, 20)")
        after = time.time_ns()
        moved = self.run_program(program("TIMECORR"), "convert", "--timeline=clocks", "--as=us",
                                 "--from=monotonic", "--to=realtime", trace)
        self.assertEqual(moved.stderr, b"")
        old, new = (sorted(self.query(text, "name, depth, ts, dur", "slice"))
                    for text in (trace.read_bytes(), moved.stdout))
        self.assertGreater(len(old), 10)
        self.assertEqual([span[:2] for span in new], [span[:2] for span in old])
        for (*_, old_dur), (*_, ts, dur) in zip(old, new):
            self.assertTrue(before < ts <= ts + max(dur, 0) < after, (ts, dur))
            # Both ends are cut off at the microsecond.
            self.assertAlmostEqual(dur, old_dur, delta=1000)


main()
