"""timecorr convert: finding the stamp, and leaving every other byte alone."""

import re

from support import Case, main, need_perf_clock, timecorr

# Each stamp is marked as {as typed|in ns}, or just {ns}.
S = "{1767.060158|1767060158000}"
NS = "{1767.060158441|1767060158441}"
N = "{1767060158441}"
COMMA = "{1767,060158|1767060158000}"
EPOCH = "{1700000000.000100|1700000000000100000}"
DATE = "{2026-01-31T12:00:00.250000000Z|1769860800250000000}"
MARK = re.compile(r"\{(\d[^|}]*)\|?([^}]*)\}")
CHAIN = "\t          401200 spin (/bin/demo)\n"

READ = {
    "nothing": "",
    "bare": f"{N}\n{NS}\n{S}\n{{0}}\n",
    "no last newline": f"{N}\n{N}",
    "line ends": f"time\r\n{N}\r\n\r\n{N}\r{N}\r\r\n{N}\n",
    "byte-order mark": f"\xef\xbb\xbf{N},a\n",
    "byte-order mark and quotes": f'\xef\xbb\xbf"a\nb",c\n"{N}",a\n',
    "blank lines": f"\n \t\n{N}\n\n   \n{N}\n\n",
    "titles": f"Report,,\n,,\nsep=,\ntime,name,value\nns,,-\n{N},a,1.5\n,,\n,b,2\n{N},c,3\n",
    "comments": f'# 5 runs, "odd\n{N},a\n# 6\n#\n{N},b\n',
    "any bytes": f"{N},a\0b\xff\x1b[0m\n{N},\0\n",
    "commas": f"{N},a b;c\td\n{N},1\n",
    "padding": f" {N} , a\n{N}, b\n",
    "semicolons": f"{N};a,b;1,5\n",
    "tabs": f"{N}\ta, b\n{N}\t5\" disk\n{N}\t\"a\" b\n",
    "spaces": f"  {N}  hello, world; and \"again\n{N}\tb\n{N}\n",
    "quotes": f"\"{N}\",\"a\"\n'{N}',b\n\" {N} \",c\n",
    "lines in quotes": f'{N},"a\n123,""b""\r\n456"\n{N},c\n',
    "decimal comma under a header": f"time;value\n{COMMA};1,5\n",
    "decimal comma alone": f"time\n{COMMA}\n",
    "decimal comma in quotes": f'"{COMMA}",a\n',
    "two numbers under a header": "time,value\n{1767},5\n",
    "two numbers, too large for seconds": f"{N},5\n",
    "start and end": f"{N},1767060158999\n",
    "a log line in a table": f'{N},"sh 1 12.345678: x"\n',
    "perf script": f"# ========\n#\n{'sh':>16} 21308  {S}:     250000 cpu-clock:ppp:  ffff f+0x1\n"
                   f"     Web Content 21309 [001]  {S}: 1 cycles: 12.345678 x\n"
                   f"    my sh 1.5: 7 21308  {NS}: 1 cycles:\n"
                   f'        "a,b;[c] 21308  {S}: 1 printk:console: [    1.234567] x\n',
    "perf script, numbers first": f" 21308  {S}: a, b\n",
    "perf script, time alone": f" {NS}: \n {NS}:\n",
    "call chains": f"swapper     0 [000]  {S}: 1 cpu-clock: \n{CHAIN}"
                   f"  main.c:12\n\nsh 1 [001] {S}: 1 cpu-clock: \n",
    "ftrace": f"# tracer: nop\n  <idle>-0  [000] d.h1.  {S}: tick: now=17\n",
    "ftrace on ticks": f"  <idle>-0  [000] d.h1.  {N}: tick\n",
    "dmesg": f"[    {{0.000000|0}}] Linux, 6.1\n[ {S}] a: 12.345678: [1.5]\n"
             f"               more [2.5]\n[{NS}][    T1] \"b\n",
    "dmesg --raw": f"<6>[ {S}] a\n",
    "dmesg --decode": f"kern  :info  : [ {S}] a\n",
    "dmesg --show-delta": f"[ {S} <    0.008259>] a\n",
    "dmesg --color": f"\x1b[32m[ {S}] \x1b[0m\x1b[33ma\x1b[0m\n",
    "kern.log": f"Dec 25 12:00:00 host kernel: [ {S}] a\nDec 25 12:00:01 host cron[7]: b\n",
    "tab-indented ftrace": f"cpus=2\n\t  <idle>-0 [001] {S}: a\n kworker/1:0-9 [001] {S}: b\n"
                           f"\tdd-7 (   7) [001] d..2. {S}: c\n",
    "tab-indented perf": f"\t dd 7 {S}: a\n{CHAIN}\tcafe 7 [001] {S}: b\n\tsh {S}: c\n",
    "trace-cmd": "".join(f"CPU {n} is empty\n" for n in range(63)) + f"a-1 [063] {S}: x\n",
    "lost events": f"a-1 [000] d..2. {S}: x\nCPU:1 [LOST 25 EVENTS]\n##### CPU 1 buffer started"
                   f" ####\n => schedule\nb-2 [001] d..2. {S}: y\n",
    "function graph": f" {S} |   0)  0.5 us |  f();\n ------\n 0)  a-1 => b-2\n {S} |   0) | }}\n",
    "source lines": f"sh 1 {S}: x\n|12       y = 1;\nmain.c:12\nWarning:\nsh 1 {S}: x\n",
    "a command of several lines": f'# cmdline : /usr/bin/perf record sh -c [\n1000,\n"2000]\n'
                                  f"# ========\nsh 1 {S}: x\n",
    "a log quoted in a comment": f"# sh 1 12.345678: x\n{N},a\n",
    "dmesg --decode --color": f"kern  :info  : \x1b[32m[ {S}] \x1b[0ma\n",
    "dmesg after other text": f"12:[ {S}] a\n\t[ {S}] b\nhost login: x[ {S}] c\nPassword:\n",
    "journalctl": f"-- Boot 0123abcd --\n[ {S}] box demo[1]: a\n      b\n-- No entries --\n",
    "kmsg": "6,0,{0},-;a\n SUBSYSTEM=pci\n30,1,{2500000|2500000000},c,caller=T1;b, 5;\n",
    "strace": f"strace: Process 7 attached\n{EPOCH} brk(NULL) = 0x1000 <0.000012>\n"
              f'[pid   201] {EPOCH} write(1, "\\"", 1 <unfinished ...>\n1700000000\n'
              f"no newline{EPOCH} <... write resumed>) = 1\n{EPOCH} +++ exited with 0 +++\n",
    "strace -f -o": f"201   {EPOCH} [  12] brk(NULL) = 0\n202<sh> {EPOCH} --- SIGCHLD ---\n",
    "stamps in brackets": f"({EPOCH}) can0 123#BEEF\n({EPOCH}) can0 456#00\n",
    "a job's number": f"[1] 4321\n(2026-01-31)\n{N},a\n",
    "many headings": "notice\n" * 100 + f"{N},a\n",
    "right-aligned stamps": "{1000.123456|1000123456000} a\n   {9.123456|9123456000} b\n",
    "uftrace": f"# DURATION TID\n   7.153 us [  4321]  {NS} | f();\n   [  4321]  {NS} | g() {{\n",
    "a name like a comment": f"# worker 77 [001]  {S}: x\n{CHAIN}\n# w    77  {S}: x\n",
    "dates": "time,name\n{2026-01-31T12:00:00.25Z|1769860800250000000},a\n"
             "{2026-01-31 13:00:00.5+01:00|1769860800500000000},b\n",
    "dates and spaces": "{2026-01-31 07:00:00-05:00|1769860800000000000} a b\n",
    "dmesg --time-format iso": "{2026-01-31T12:00:00,250000+00:00|1769860800250000000} a\n",
    "dates in perf script": f"sh 1 [001] {DATE}: x\n",
    "dates in dmesg": f"[    {DATE}] a\n",
    "dates in kmsg": f"6,0,{DATE},-;a\n",
    "dates in strace": f"[pid 7] {DATE} brk(NULL)\n",
}

READ_WITH_OPTIONS = [
    ("--column 2", f"id,time\n1,{N}\n#2,{N}\n"),
    ("--column 3", f'"a,""b""",,{N},d\n"x\ny",z,{N}\n'),
    ("--column 2", f"\t{N}\ta\nb c\t{N}\n"),
    ("--column 2", f"Report 2026-01-31\nname;time\nb, c;{N}\n"),
    ("--column 2", f'"a b"  {N} c\n'),
    ("--column 1", "{1},1767060158441\n"),
    ("--column 1", f"{N} sh 12.345678: x\n"),
    ("--column 3", f"sh 1 {S}: x\n\t1 2 3\nWeb Content 2 {S}: x\n"),
    ("--column 2", "sh {21308} 1767.060158: x\n"),
    ("--column 4", f"sh 1 12.345678: {N}\n"),
    ("--column 3", f"1.000000: 7 {S}: x\n"),
    ("--column 1", f"[ {S}] a\n[{S}] b\n"),
    ("--column 2", f"[ {S}] a\n[{S}] b\n"),
    ("--separator comma", "{1767},060\n"),
    ("--separator ;", f"{COMMA};a\n"),
    ("--separator space", f"{COMMA} a\n"),
    ("--column 3", "6,1,{2500000|2500000000},-;a\n"),
    ("--format table", f"{N} sh 12.345678: x\n"),
    ("--format perf", "notice\n" * 40 + f"1767060158441 sh {S}: x\n"),
    ("--format strace", "{1700000000|1700000000000000000} brk(NULL)\n"),
    ("--format kmsg --unit ns", f"6,1,{N},-;a\n"),
    (r'--pattern "ts":\s(\d+)', f'[\n{{"ts": {N}, "n": 5}}\n{{"n": "a", "ts": {N}}}\n]\n'),
    (r"--pattern (?:from|to)=([\d.]+)", f"# from={S} n=1767060158441 to={S}\n"),
    (r"--pattern ^(\d+)", f'{N}\t"a\n{N}\tb"\n'),
    (r"--pattern cpu\d\.(\d+)", f"cpu0.{N}\n"),
    (r"--pattern (\d{12,})", f"cpu0.{N}.zst\ncore.sh.77.{N}\ntrace-77.{N}.json\n"),
    (r"--pattern (\d*)", "a{1}b{2}\n"),
]

# Options, input, and for each warning its line and what it must hold.
WARNED = [
    ("", f"a\t1 [000] {S}: x\n{CHAIN}\na\t1 [000] 501.2000: x\n",
     (4, "'501.2000'", "short fraction")),
    ("", f"a\t1 [000] 501.2: x\na\t1 [000] {S}: x\n", (1, "'501.2'", "short fraction")),
    ("", f"Web Content 1 {S}: print: 12.345678: x\n", (1, "'12.345678'", "a stamp before it")),
    ("", f"sh 1 {S}: x\n\t  401000 f 1.234567: (x)\n", (2, "'1.234567'")),
    ("", f"sh 1 {S}: x\n# sh 1 12.345678: x\n", (2, "'12.345678'", "comment")),
    ("", f"[ {S}] a[ 1767.060159] b\n[ 1767.060160\n", (1, "'1767.060159'"), (2, "'1767.060160'")),
    ("", f"[ {S}] a\n[ {{0.000000|0}}] b\n[ {{0.000001|1000}}] c\n", (2, "another boot")),
    ("", "6,0,{0},-;a\nx6,1,2500000,-;b\n", (2, "'2500000'")),
    ("", f"{EPOCH} brk(0)\n12:00:00.000100 brk(0)\n", (2, "'12:00:00.000100'", "-ttt")),
    ("", f"\x1b[32m1767060158441 a\n{N} b\n", (1, "'1767060158441'")),
    ("", f"Run of 1767060158441\n{N},a\n", (1, "'1767060158441'", "heading")),
    ("", f'{N},"a\n1767060158442,b\nc"\n', (2, "'1767060158442'", "quoted")),
    (r"--pattern ts=(\d+)", f"ts={N}\nts =1767060158441\n", (2, "'1767060158441'", "--pattern")),
    (r"--pattern ts=(\S+)", f"ts={DATE}\nts =2026-01-31T12:00:01Z\n", (2, "'2026-01-31T12:00:01'")),
    ("", f'host,ts,text\na,1767060158441,"[ {S}] usb"\n', (2, "'1767060158441'", "--column")),
    ("", f'{{"ts":1767060158441,"text":"[ {S}] a"}}\n', (1, "'1767060158441'", "--pattern")),
    ("", f"  769.053  0  0 I usb: [ {S}] a\n", (1, "'769.053'", "--column")),
    ("--column 2", f"a,{N}\n# of reads,1767060158442\n# b\n", (2, "'1767060158442'", "comment")),
    ("--column 2", f"7,{N},a\n@x[sh, 77, read]: 2\n7, {N},a\n7, {{0}},a\n",
     (2, "1 line(s)")),
    ("", f"sh 1 {S}: x\n trace error time 1767.060159000 cpu -1\n", (2, "'1767.060159000'")),
    ("", f"[ {S}] a\n[\xa00.060159] b\n", (2, "'0.060159'")),
    ("", f"{N},a\nLost 12 events\n{N},b\n\n@reads: 2\n#N/A,c\n", (2, "3 line(s)")),
    ("", "--- main\n  {769.053|769053000000} 1702 x\n--- system\n", (3, "1 line(s)")),
    ("", f"{EPOCH} IP (ttl 64)\n    192.0.2.1.1234 > a\n\t0x0000: 45\n  12345678 bytes\n"
         f"{EPOCH} b\n2 packets captured\n", (2, "4 line(s)")),
    ("--column 2", f"Attaching {{2}} probes...\nsh {N}\nsh {N}\n", (1, "shorter than on line 2")),
    ("--column 2", f"a,{N}\nb\n", (2, "1 line(s)", "column 2")),
    ("--column 2", f"sh {N}\nLost 12 events\nCPU 0 1767060158442\nsh {N}\n",
     (3, "'1767060158442'"), (2, "2 line(s)")),
    ("--column 2", f"name time\nWeb Content 500.001\nsh {S}\nWeb Content 500.002\n",
     (2, "'500.001'"), (4, "'500.002'"), (4, "1 line(s)")),
    ("", f"sh 1 {S}: x\n" + "sh 1 1.5: x\n" * 30,
     *((n,) for n in range(2, 12)), (31, "of 30 lines")),
]

# Options, input, the line at fault, and what the message must hold.
REFUSED = [
    ("", "1\n-5\n", 2, "'-5'", "negative"),
    ("", "time,a\n1.76706E+12,a\n", 2, "'1.76706E+12'", "exponent"),
    ("", 'time,a\n"1,767,060",a\n', 2, "'1,767,060'", "thousands"),
    ("", "time;a\n1 767 060;a\n", 2, "'1 767 060'", "thousands"),
    ("", "time;a\n1.767,5;a\n", 2, "'1.767,5'", "thousands"),
    ("", "1,767,060,158\n", 1, "'1,767,060,158'", "--separator"),
    ("", "18446744073709551616\n", 1, "64 bits"),
    ("", "1\n" + "9" * 500 + "\n", 2, "999...'", "64 bits"),
    ("", "18446744073.709551616\n", 1, "64 bits"),
    ("", "1.0000000001\n", 1, "finer"),
    ("", "17x7,a\n1,b\n", 1, "'17x7'", "not a stamp"),
    ("", "time,a\n0x1f,a\n", 2, "'0x1f'"),
    ("", "1\r\n2\r\n12:30:01\r\n", 3, "'12:30:01'"),
    ("", "1\n1\x002\x1b\n", 2, r"'1\x002\x1b'"),
    ("", "1,a\n12 lost\n", 2, "'12 lost'", "'# '"),
    ("", "1767.060158 a\n1767.06x158 b\n", 2, "'1767.06x158'"),
    ("", "1767.060158 a\n1768 b\n", 2, "'1768'", "--unit s"),
    ("", '1,"a\nb"\n2;c\n', 3, "'2;c'", "comma"),
    ("", "1767,060158\n", 1, "'1767'", "'1767,060158'", "--separator"),
    ("", "1767,060158;a\n", 1, "--separator semicolon", "--separator comma"),
    ("", "id,time\n1,1767060158441\n", 2, "--column 1", "--column 2"),
    ("", "1767060158441 sh 12.345678: x\n", 1, "'12.345678'", "--column"),
    ("", "sh 1 1767.060158: x\n   1.000000: 7 1767.060158: x\n", 2, "'1.000000'", "--column"),
    ("", "7,up 21308 1767.060158: x\n", 1, "'7' or '1767.060158'", "--column"),
    ("", "1767.5\n1768\n", 2, "'1768'", "--unit s"),
    ("", "1767\n1767.5\n", 2, "'1767' on line 1", "--unit s"),
    ("", "[ 500.000100] a\n-- Boot 0123abcd --\n[ 2.000200] a\n", 2,
     "Boot 0123abcd", "another boot"),
    ("", "[ 500.000100] a\n-- Reboot --\n", 2, "another boot"),
    ("", '500100\t"starting\n500200\tworking\n500300\tgot 3.5"\n', 1, "stray", "line 3"),
    ("--column 2", 'a,500100\n"b,500200\r\nc",500300\n', 2, "stray", "line 3"),
    ("", "2026-01-31T12:00:00,a\n", 1, "no time zone"),
    *(("", f"{date}\n", 1, date, "not a time") for date in [
        "2026-02-29T12:00:00Z", "2026-13-01T12:00:00Z", "2016-12-31T23:59:60Z",
        "1970-01-01T00:00:00+01:00", "1969-12-31T23:59:59Z", "2026-01-31T24:00:00Z"]),
    ("", "2600-01-01T00:00:00Z\n", 1, "64 bits"),
    ("--from tai", "2026-01-31T12:00:00Z\n", 1, "--from realtime"),
    (r"--pattern t=(\d+)", "t=1\nt=2 t=3.5\n", 2, "'3'", "'3.5'"),
    (r"--pattern t=(\d+)", "t=1e+9\n", 1, "'1e+9'"),
    (r"--pattern (\d{9}),", "1767060158441,a\n", 1, "'060158441'", "'1767060158441,a'"),
    (r"--pattern (\d+),", "1767.060158,a\n", 1, "'060158'", "'1767.060158,a'"),
    (r"--pattern (\d{12,})", "load 0.123456789012\n", 1, "'123456789012'"),
    (r"--pattern (\d{12,})", '{"a":-0.123456789012}\n', 1, "'123456789012'"),
    (r"--pattern (\d+),", "at1767.060158,a\n", 1, "'060158'"),
    (r"--pattern t=(\w+)", "t=x\n", 1, "'x'", "not a stamp"),
    (r"--pattern ^(?:a+a*)+(\d)", "a" * 60 + " 1\n", 1, "cannot search", "limit"),
    ("", '1,a\n2,"b\n3,c\n', 2, "not closed"),
    ("", '1,a\n2,"b\n3,"c"\n', 2, "not closed"),
    *(("", "time\n1\n".encode(code).decode("latin-1"), 1, "UTF-16")
      for code in ["utf-16", "utf-16-le", "utf-16-be"]),
    ("", "\ufeff1\n".encode("utf-16-be").decode("latin-1"), 1, "UTF-16", "iconv"),
]


def convert(options, text):
    """To the same clock, so that the results are known. --error shows which were converted."""
    return timecorr("convert", "--from", "realtime", "--to", "realtime", "--error",
                    *options.split(), text=text.encode("latin-1"))


class Formats(Case):
    def check(self, options, marked):
        result = convert(options, MARK.sub(r"\1", marked))
        self.assertEqual(self.output(result).decode("latin-1"),
                         MARK.sub(lambda stamp: f"{stamp[2] or stamp[1]}+-0", marked))
        return result.stderr.decode().splitlines()

    def test_only_the_stamp_changes(self):
        for name, marked in READ.items():
            with self.subTest(name):
                self.assertEqual(self.check("", marked), [])

    def test_options_name_the_stamp(self):
        for options, marked in READ_WITH_OPTIONS:
            with self.subTest(options=options, text=marked):
                self.assertEqual(self.check(options, marked), [])

    def test_what_looks_like_a_stamp_and_is_left_gets_a_warning(self):
        for options, marked, *expected in WARNED:
            with self.subTest(marked[:60]):
                for warning, (line, *words) in zip(self.check(options, marked), expected,
                                                   strict=True):
                    for word in f"warning: standard input, line {line}: ", *words:
                        self.assertIn(word, warning)

    def test_a_pattern_may_repeat_a_group_over_the_longest_line(self):
        text = "x" * (2**20 - 30)
        self.assertEqual(self.check(r'--pattern "(?:[^"\\]|\\.)*",(\d+)', f'"{text}",{N}\n'), [])

    def test_prefix_leaves_each_line_as_it_is(self):
        for name, marked in READ.items():
            if "quotes" in name:
                continue
            with self.subTest(name):
                expected = re.sub(
                    "(\xef\xbb\xbf)?([^\r\n]*)", lambda line: (line[1] or "") + "".join(
                        f"{ns or typed}+-0 " for typed, ns in MARK.findall(line[2])) + line[2],
                    marked)
                result = convert("--prefix", MARK.sub(r"\1", marked))
                self.assertEqual(self.output(result).decode("latin-1"), MARK.sub(r"\1", expected))
        for options, text, expected in [
            (r"--p =(\S+)", "a=1.5 b=2.5\nc\n", "1500000000+-0 a=1.5 b=2.5\nc\n"),
            ("--column 2", '"a\nb",7\n', '7+-0 "a\nb",7\n'),
            ("--as same", "[    1.500000] a", "1.500000+-0 [    1.500000] a"),
            ("--value 1.5,2 3", "", "1500000000+-0 1.5,2\n3+-0 3\n"),
        ]:
            self.assertEqual(self.output(convert(f"--prefix {options}", text)).decode(), expected)

    def test_a_second_column_replaces_the_first_with_a_warning(self):
        (warning,) = self.check("--column 1 --column 2", f"1767060158441,{N}\n")
        self.assertIn("only the last --column", warning)

    def test_ftrace_on_the_perf_clock_is_doubted(self):
        need_perf_clock()
        for options, text, warns in [([], b"a-1 [000] d..2. 1.000000: x\n", True),
                                     ([], b"a 1 [000] 1.000000: x\n", False),
                                     (["--format", "perf"], b"a-1 [000] 1.000000: x\n", False)]:
            result = timecorr("convert", "--from", "perf", "--to", "perf", *options, text=text * 3)
            self.output(result)
            self.assertEqual(len(re.findall(b"'local'.*echo perf >", result.stderr)), warns)

    def test_a_named_format_has_its_usual_clock(self):
        result = timecorr("convert", "--format", "strace", "--to", "realtime", "--iso",
                          text=b"1769860800.250000 brk(0)\n")
        self.assertEqual(self.output(result), b"2026-01-31T12:00:00.250000000Z brk(0)\n")

    def test_the_longest_lines_of_each_log_pass(self):
        for first in ("a 1 1.000000: x", "a-1 [000] 1.000000: x", "[ 1.000000] x", "6,0,0,-;x",
                      "1700000000.000100 brk(0)"):
            for piece in "1", "1 ", " ", ":", "1.", "1,", "[", "\x1b[", "\t", "] ", ": ", \
                         "-1 ", "<":
                with self.subTest(first=first, piece=piece):
                    line = (piece * 2**20)[: 2**20 - 1] + "x\n"
                    self.assertTrue(self.output(convert("", f"{first}\n{line}")).endswith(
                        line.encode()))

    def test_refusals_name_the_line_and_keep_those_before(self):
        for options, text, line, *words in REFUSED:
            with self.subTest(text[:60]):
                result = convert(options, text)
                self.assert_fails(result, 1, f"standard input, line {line}: ", *words)
                self.assertEqual(len(result.stdout.splitlines()), line - 1)

    def test_text_without_any_stamp(self):
        for text in "name,time\na,1767060158441\n", "[Fri Dec 25 11:53:54 2026] a\n":
            self.assert_fails(convert("", text), 1, "no stamp in column 1", "--column N")
        self.assert_fails(convert("", '{"ts": 1767060158441}\n'), 1, "no stamp", "--pattern")
        self.assert_fails(convert("", f"demo 101 cpu-clock: \n{CHAIN}"), 1, "no stamp", "perf")
        self.assert_fails(convert("", "12:00:00.000100 brk(0)\n"), 1, "no stamp", "strace -ttt")
        self.assert_fails(convert("--format dmesg", "1\n"), 1, "no stamp", "dmesg")
        self.assert_fails(convert("--pattern =(1)", "1\n"), 1, "no stamp", "--pattern")


main()
