"""The Lua tracer and its converter, against calls known from the script and an outside clock."""

import collections
import json
import struct
import subprocess
import time

from support import ROOT, Case, main, program, trace_events, with_paths

HEADER = struct.Struct("=IIQQ")
EVENT_BYTES = 16


class Lua(Case):
    def convert(self):
        self.json = self.run_program(program("LUA_CONVERT"), "lua.trace").stdout
        self.spans = with_paths(trace_events(self.json, "X"))
        table = self.run_program(program("LUA_CONVERT"), "--methods", "lua.trace").stdout
        self.methods = [tuple(json.loads(f'"{field}"') for field in line.split("\t"))
                        for line in table.decode("utf-8").split("\n")[:-1]]

    def trace(self, source, name="script.lua", **options):
        self.write(name, source.encode() if isinstance(source, str) else source)
        done = self.run_program(program("LUA_TRACE"), name, **options)
        self.convert()
        return done

    def paths(self, tid=1):
        return collections.Counter(span["path"].replace("(main chunk)", "")
                                   for span in self.spans if span["tid"] == tid)

    def test_the_sample_script(self):
        done = self.run_program(program("LUA_TRACE"), ROOT / "examples/lua/queens.lua", "8")
        self.assertEqual(done.stdout, b"92\n")
        self.convert()
        calls = collections.Counter(span["name"] for span in self.spans)
        # The search tree of eight queens has 2057 nodes, of which 92 are solutions.
        self.assertEqual((calls["place"], calls["attacked"]), (2057, 8 * (2057 - 92)))

    def test_the_method_table(self):
        self.trace("local function add(a, b, ...) end\n"
                   "for i = 1, 1000 do local function each() end each() collectgarbage('step') end\n"
                   "add()", name="sums.v2.lua")
        self.assertEqual(self.methods, [("sums.v2", "(main chunk)", "(...)", "sums.v2.lua"),
                                        ("sums.v2", "each", "()", "sums.v2.lua:2"),
                                        ("[C]", "collectgarbage", "(...)", "[C]"),
                                        ("sums.v2", "add", "(a, b, ...)", "sums.v2.lua:1")])

    def test_times_are_the_recording_machines(self):
        self.write("wait.lua", b"local function wait() print() io.flush() io.read() end\n"
                               b"wait() wait()")
        marks = [time.monotonic_ns()]
        with subprocess.Popen([program("LUA_TRACE"), "wait.lua"], cwd=self.folder, bufsize=0,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as tracer:
            for _ in range(2):
                tracer.stdout.readline()
                marks.append(time.monotonic_ns())
                time.sleep(0.15)
                marks.append(time.monotonic_ns())
                tracer.stdin.write(b"\n")
        marks.append(time.monotonic_ns())
        self.convert()
        one, two = [span for span in self.spans if span["name"] == "wait"]
        order = [marks[0], one["begin"], marks[1], marks[2], one["end"], two["begin"], marks[3],
                 marks[4], two["end"], marks[5]]
        self.assertEqual(order, sorted(order))
        self.assertIs(json.loads(self.json)["otherData"]["estimated"], False)
        first = self.json
        self.convert()
        self.assertEqual(self.json, first)

    def test_tail_calls_and_errors_leave_no_call_open(self):
        self.trace("local function last() end\n"
                   "local function first() return last() end\n"
                   "local function fail() error() end\n"
                   "local function try() fail() end\n"
                   "last() first() pcall(try) last()")
        self.assertEqual(self.paths(), {"": 1, "/first": 1, "/last": 3, "/pcall": 1,
                                        "/pcall/(anonymous)": 1, "/pcall/(anonymous)/fail": 1,
                                        "/pcall/(anonymous)/fail/error": 1})

    def test_each_coroutine_has_a_track(self):
        self.trace("for i = 1, 3 do\n"
                   "  local step = coroutine.wrap(function() coroutine.yield() end)\n"
                   "  step() step() step = nil collectgarbage()\n"
                   "end")
        self.assertEqual(self.paths(), {"": 1, "/wrap": 3, "/step": 6, "/collectgarbage": 3})
        for tid in 2, 3, 4:
            self.assertEqual(self.paths(tid), {"(anonymous)": 1, "(anonymous)/yield": 1})

    def test_a_script_that_fails_or_exits_keeps_its_trace(self):
        self.assertIn(b"script.lua:1: oops", self.trace("error('oops')", status=1).stderr)
        self.assertEqual([span["name"] for span in self.spans], ["error", "(main chunk)"])
        self.trace("os.exit(7)", status=7)
        self.assertEqual([span["name"] for span in self.spans], ["exit", "(main chunk)"])

    def test_any_name_stays_one_field_and_valid_json(self):
        self.trace(rb'''local key = 'q"\t\n\\\u{e9}\xff'
                        t = { [key] = function() end } t['q"\t\n\\\u{e9}\xff']()''',
                   name=b'a\t"b"\n\xfe.lua')
        name, module = 'q"\t\n\\é\ufffd', 'a\t"b"\n\ufffd'
        self.assertEqual(self.methods[1], (module, name, "()", module + ".lua:2"))
        self.assertEqual((self.spans[0]["cat"], self.spans[0]["name"]), (module, name))

    def test_a_bad_script_keeps_the_last_trace(self):
        trace = self.write("lua.trace", b"-- earlier")
        self.write("bad.lua", b"end")
        for script, message in {"missing.lua": "cannot open missing.lua", "bad.lua": "bad.lua:1:",
                                "lua.trace": "would overwrite"}.items():
            self.fails(message, program("LUA_TRACE"), script)
            self.assertEqual(trace.read_bytes(), b"-- earlier")
        self.fails("cannot write /dev/full: No space", program("LUA_TRACE"), "-o", "/dev/full",
                   self.write("empty.lua", b""))

    def test_a_damaged_trace_is_refused(self):
        self.trace("print()")
        whole = (self.folder / "lua.trace").read_bytes()
        _, _, events, table_bytes = HEADER.unpack_from(whole)
        table = HEADER.size + events * EVENT_BYTES

        def changed(at, data):
            return whole[:at] + data + whole[at + len(data):]

        damaged = [whole[:size] for size in (0, HEADER.size, table, table + table_bytes, -1)]
        damaged += [changed(at, b"\xff" * 4) for at in
                    [0, 8, 12, 16, 20, table + table_bytes - 4, len(whole) - 4] +
                    [HEADER.size + i * EVENT_BYTES + at for i in range(events) for at in (8, 12)]]
        for data in damaged:
            self.fails("cut short or damaged|not a finished trace", program("LUA_CONVERT"),
                       self.write("damaged", data))


main()
