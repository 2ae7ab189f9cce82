"""timecorr convert: finding the stamp, and leaving every other byte alone."""

import json
import re

from support import WALL, MadeUp, main

# Each stamp is marked as {as typed|in ns}, or just {ns}. One since 1970 is on the wall clock.
S = "{1767.060158|1767060158000}"
NS = "{1767.060158441|1767060158441}"
N = "{1767060158441}"
COMMA = "{1767,060158|1767060158000}"
EPOCH = "{1769860800.000100|1769860800000100000}"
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
    "empty fields": f"time,name,value\n{N},a,1.5\n,,\n,b,2\n{N},c,3\n",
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
    "two numbers under a header": "time,value\n{1767060|1767060000000},5\n",
    "two numbers, too large for seconds": f"{N},5\n",
    "an id before the stamp": f"request_id,ts\n981234567890123,{N}\n17,{N}\n",
    "a name before the stamp": f"sh {N} 5\nls {N} 6\n",
    "microseconds": "{1767060158|1767060158000},a\n{1767060159|1767060159000},b\n",
    "counts of 100 ns": "{17670601584|1767060158400},a\n",
    "milliseconds with a fraction": "a,{1767060.25|1767060250000}\n",
    "whole seconds among others": "{1767.5|1767500000000}\n{1768|1768000000000}\n",
    "floats": "{1767.3518078538573|1767351807854},a\n{1767.9999999999998|1768000000000},b\n",
    "a count as long as the stamp": "time,bytes\n{1767060|1767060000000},5\n"
                                    "{1767061|1767061000000},4096000\n",
    "0 first and later": f"{{0}},a\n{N},b\n{{0}},c\n",
    "a log line after the stamp": f'host,ts,text\na,{N},"[ 1.000000] usb"\n',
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
    "a job's number": f"[1] 4321\n{N},a\n",
    "an address with a stamp's digits": f"sh 1 {S}: x\n\t   1767060158441 f (x)\n",
    "an error of a trace": f"sh 1 {S}: x\n instruction trace error type 1 time {NS} cpu 0 pid 1\n",
    "a stamp's form in a message": f"Web Content 1 {S}: print: 12.345678: x\n",
    "uftrace": f"# DURATION TID\n   7.153 us [  4321]  {NS} | f();\n   [  4321]  {NS} | g() {{\n",
    "a name like a comment": f"# worker 77 [001]  {S}: x\n{CHAIN}\n# w    77  {S}: x\n",
    "dates": "time,name\n{2026-01-31T12:00:00.25Z|1769860800250000000},a\n"
             "{2026-01-31 13:00:00.5+01:00|1769860800500000000},b\n",
    "dates and spaces": "{2026-01-31 07:00:00-05:00|1769860800000000000} a b\n",
    "dmesg --time-format iso": "{2026-01-31T12:00:00,250000+00:00|1769860800250000000} a\n",
    "PostgreSQL": "{2026-01-31 12:00:00.250 UTC|1769860800250000000} [7] LOG: a,b\n\tFROM t\n",
    "a JVM": "[{2026-01-31T12:00:00.250+0000|1769860800250000000}][0.003s][info][gc] a\n",
    "Ruby": "{2026-01-31 13:00:00 +0100|1769860800000000000} a\n",
    "a traceback": f"{DATE} ERROR a\n  File x, line 3\n42 rows\n2 of 3\n{DATE} INFO b\n",
    "dates of other days": f"{DATE} a\n\tWHERE t > '2019-01-01 00:00:00'\n"
                           "\tAND t < '2031-01-31T12:00:00.250000000Z'\n",
    "kern.log with dates": f"2026-01-31T12:00:00.123456+00:00 host kernel: [ {S}] a\n",
    "another clock before dmesg's": f"1600000000.123 host kernel: [ {S}] a\n",
    "a date after a level": "INFO [{2026-01-31 12:00:00 UTC|1769860800000000000}] a\n",
    "dates in perf script": f"sh 1 [001] {DATE}: x\n",
    "dates in dmesg": f"[    {DATE}] a\n",
    "dates in kmsg": f"6,0,{DATE},-;a\n",
    "dates in strace": f"[pid 7] {DATE} brk(NULL)\n",
}

READ_WITH_OPTIONS = [
    ("--column 2", f"id,time\n1,{N}\n#2,{N}\n"),
    ("--column 3", f'"a,""b""",,{N},d\n"x\ny",z,{N}\n'),
    ("--column 2", f"\t{N}\ta\nb c\t{N}\n"),
    ("--column 2", f"name;time\nb, c;{N}\n"),
    ("--column 2", f"Report 2026-01-31\nb, c;{N}\n"),
    ("--column 2", f'"a b"  {N} c\n'),
    ("--column 1", "{1},1767060158441\n"),
    ("--column 1", "{50000000},a\n{90000000},b\n"),
    ("--column 1", f"{N},\n{N},1767060158999\n"),
    ("--format table", "{50},a\n"),
    ("--column 2", "sh {50} x\n"),
    ("--column 1 --unit ns", "{1767060158},a\n"),
    ("--format strace", "{0.000000|0} start()\n{0.000188|188000} next()\n"),
    ("--column 2 --skip ^@|probes", f"Attaching 2 probes...\nsh {N}\n@x[a, 1, 3]: 2\n"),
    ("--skip ^#", f"# started at 1767060158441\n{N},a\n"),
    ("--column 1", f"{N} sh 12.345678: x\n"),
    ("--column 3", f"sh 1 {S}: x\n\t1 2 3\nWeb Content 2 {S}: x\n"),
    ("--column 2", "sh {21308} 1767.060158: x\n"),
    ("--column 4", f"sh 1 12.345678: {N}\n"),
    ("--column 3", f"1.000000: 7 {S}: x\n"),
    ("--column 1", f"[ {S}] a\n[{S}] b\n"),
    ("--column 2", f"[ {S}] a\n[{S}] b\n"),
    ("--separator comma", "{1767060|1767060000000},060\n"),
    ("--separator ;", f"{COMMA};a\n"),
    ("--separator space", f"{COMMA} a\n"),
    ("--column 3", "6,1,{2500000|2500000000},-;a\n"),
    ("--format table", f"{N} sh 12.345678: x\n"),
    ("--format perf", "notice\n" * 40 + f"1767060158441 sh {S}: x\n"),
    ("--format strace", "{1769860800|1769860800000000000} brk(NULL)\n"),
    ("--format kmsg", f"6,1,{N},-;a\n"),
    ("--format kmsg --unit ns", f"6,1,{N},-;a\n"),
    (r'--pattern "ts":\s(\d+)', f'[\n{{"ts": {N}, "n": 5}}\n{{"n": "a", "ts": {N}}}\n]\n'),
    (r"--pattern (?:from|to)=([\d.]+)", f"# from={S} n=1767060158441 to={S}\n"),
    (r"--pattern ^(\d+)", f'{N}\t"a\n{N}\tb"\n'),
    (r"--pattern cpu\d\.(\d+)", f"cpu0.{N}\n"),
    (r"--pattern (\d{12,})", f"cpu0.{N}.zst\ncore.sh.77.{N}\ntrace-77.{N}.json\n"),
    (r"--pattern (\d*)", "a{1}b{2}\n"),
]

# Options, input, and the first and the number of the lines that plainly have no stamp.
COUNTED = [
    ("", f"{N},a\nLost 12 events\n{N},b\n\n@reads: 2\n#N/A,c\n", 2, 3),
    ("", f"time,name\nNaN,a\nn/a,b\n{N},c\nNaN,d\n", 2, 3),
    ("", f"NaN,a\n{N},b\n", 1, 1),
    ("--column 2", f"a,n/a\nb,{N}\n", 1, 1),
    ("", f"Report,,\nsep=,\ntime,name,value\n{N},a,1.5\n", 2, 2),
    ("", "notice\n" * 100 + f"{N},a\n", 2, 99),
    ("--column 2", f"a,{N}\nb\n", 2, 1),
]

# Options, an input with a line in doubt, the line at which it stops, and the text that it names.
IN_DOUBT = [
    ("", f"a\t1 [000] {S}: x\n{CHAIN}\na\t1 [000] 1767.2000: x\n", 4, "1767.2000"),
    ("", f"a\t1 [000] 1767.2: x\na\t1 [000] {S}: x\n", 1, "1767.2"),
    ("", f"sh 1 {S}: x\n# sh 1 1767.060159: x\n", 2, "1767.060159"),
    ("", f"sh 1 {S}: x\n error at 1767.060159000 cpu -1\n", 2, "1767.060159000"),
    ("", f"[ {S}] a\n[ 1767.060159] b[ 1767.060160] c\n", 2, "1767.060160"),
    ("", f"[ {S}] a\n[\xa01767.060159] b\n", 2, "1767.060159"),
    ("", f"[ {S}] a\n[ 0.000001] b\n", 2, "0.000001"),
    ("", "6,0,{0},-;a\nx6,1,1767060158,-;b\n", 2, "1767060158"),
    ("", f"{EPOCH} brk(0)\n1769860800.2 brk(0)\n", 2, "1769860800.2"),
    ("", f"{DATE} a\nINFO 2026-01-31T12:00:01Z b\n", 2, "2026-01-31T12:00:01Z"),
    ("", f"\x1b[32m1767060158441 a\n{N} b\n", 1, "1767060158441"),
    ("--column 1", f"Run of 1767060158\n{N},a\n", 1, "1767060158"),
    ("", f"# started at 1767060158441\n{N},a\n", 1, "1767060158441"),
    (r"--pattern ts=(\d+)", f"ts={N}\nts =1767060158441\n", 2, "1767060158441"),
    (r"--pattern ts=(\S+)", f"ts={DATE}\nts =2026-01-31T12:00:01\n", 2, "2026-01-31T12:00:01"),
    ("--column 2", f"a,{N}\n# of reads,1767060158442\n# b\n", 2, "1767060158442"),
    ("--column 2", f"sh {S}\nWeb Content 1767.0602\n", 2, "1767.0602"),
    ("--column 2", f"Web Content 1767.0602\nsh {S}\n", 1, "1767.0602"),
    ("--column 2", "sh {900.000100|900000100000}\nWeb Content 900.000200\n", 2, "900.000200"),
    ("--column 2", "Web Content 900.000200\nsh {900.000100|900000100000}\n", 1, "900.000200"),
    ("--column 2", f"sh {N}\nsh 1234567 x\n", 2, "1234567"),
    ("--column 2", "Sampling {10000000} events\nsh 1767060158441\n", 2, "1767060158441"),
    ("--column 2 --unit s", "sh {1767.5|1767500000000}\nWeb Content 1768\n", 2, "1768"),
    ("--column 2", f"7,{N},a\n@x[a, 1, 3]: 2\n", 2, "1"),
    ("--column 2", f"sh {N}\n[2, 4) 5\n", 2, "4)"),
    ("--column 2", f"sh {N}\nLost 12 events\n", 2, "12"),
    ("--column 2", f"Attaching {{2}} probes...\nsh 1767060158441\n", 2, "1767060158441"),
    ("", f"{EPOCH} IP (ttl 64)\n    192.0.2.1.1234 > a\n", 2, "192.0.2.1.1234"),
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
    ("--unit s", "18446744073.709551616\n", 1, "64 bits"),
    ("--unit ns", "1767.060158\n", 1, "finer"),
    ("", "start,end\n1767060158441,\n1767060158442,1767060158999\n", 3, "--column 1", "--column 2"),
    ("--from realtime", "a,b\n2026-01-31T12:00:00Z,\n2026-01-31T12:00:00Z,2026-01-31T12:00:01Z\n", 3,
     "--column 1", "--column 2"),
    ("", "a,b\nNaN,1767.25\n1767.5,1767.75\n", 3, "--column 1", "--column 2"),
    ("--from realtime --zone UTC", "2026-01-31 12:00:00 AM a\n", 1, "not a stamp"),
    ("", "17x7,a\n1,b\n", 1, "'17x7'", "not a stamp"),
    ("", "time,a\n0x1f,a\n", 2, "'0x1f'"),
    ("", "1\r\n2\r\n12:30:01\r\n", 3, "'12:30:01'"),
    ("", "1\n1\x002\x1b\n", 2, r"'1\x002\x1b'"),
    ("", "0,a\n12 lost\n", 2, "'12 lost'", "--skip"),
    ("", "1767.060158 a\n1767.06x158 b\n", 2, "'1767.06x158'"),
    ("", '0,"a\nb"\n2;c\n', 3, "'2;c'", "comma"),
    ("", "1767,060158\n", 1, "'1767'", "'1767,060158'", "--separator"),
    ("", "1767,060158;a\n", 1, "--separator semicolon", "--separator comma"),
    ("", "start,end\n1767060158441,1767060158999\n", 2, "--column 1", "--column 2"),
    ("", "id,time\n981234567890,1767060158441\n", 2, "--column 1", "--column 2"),
    ("--format table", "id,time\n1,900000000000\n", 2, "--column 1", "--column 2"),
    ("", "1767060158441 sh 12.345678: x\n", 1, "'12.345678'", "--column"),
    ("", "sh 1 1767.060158: x\n   1.000000: 7 1767.060158: x\n", 2, "'1.000000'", "--column"),
    ("", "900.5\n901\n", 2, "'901'", "--unit s"),
    ("", "1700000000\n", 1, "'1700000000'", "--unit ns", "--unit us"),
    ("--column 1", "900000,a\n", 1, "'900000'", "--unit ms"),
    ("--column 1", "5,a\n1767060,b\n", 2, "'1767060'", "--unit ms"),
    ("", "4321,a\n", 1, "'4321'", "--column"),
    ("", "0,a\n1,b\n", 2, "'1'", "--column"),
    ("", "0.25,a\n", 1, "'0.25'", "nowhere near", "--column"),
    ("--column 1", "1769860800000000000,a\n", 1, "cannot be a time", "--from"),
    ("--from realtime", "[ 12.345678] a\n", 1, "nowhere near", "--from", "--format dmesg"),
    ("--from realtime --to tai", "0.000000 brk(0)\n0.000188 brk(0)\n", 2, "nowhere near"),
    ("--from realtime --to monotonic", "2025-01-31T12:00:00Z a\n", 1, "before the monotonic"),
    ("", "  769.053  0  0 I usb: [ 1767.060158] a\n", 1, "'769.053'", "--column"),
    ("", '1767060158441,"a\n1767060158442,b\nc"\n', 1, "'1767060158442'", "line 2"),
    ("", "[ 500.000100] a\n-- Boot 0123abcd --\n[ 2.000200] a\n", 2,
     "Boot 0123abcd", "another boot"),
    ("", "[ 500.000100] a\n-- Reboot --\n", 2, "another boot"),
    ("", '1767060100\t"starting\n1767060200\tworking\n1767060300\tgot 3.5"\n', 1,
     "stray", "line 2"),
    ("--column 2", 'a,1767060100\n"b,1767060200\r\nc",1767060300\n', 2, "stray", "line 2"),
    ("--from realtime", "2026-01-31T12:00:00,a\n", 1, "no time zone", "--zone"),
    *(("--from realtime", f"{date}\n", 1, date, "not a time") for date in [
        "2026-02-29T12:00:00Z", "2026-13-01T12:00:00Z", "2016-12-31T23:59:60Z",
        "1970-01-01T00:00:00+01:00", "1969-12-31T23:59:59Z", "2026-01-31T24:00:00Z"]),
    ("--from realtime", "2600-01-01T00:00:00Z\n", 1, "64 bits"),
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
    ("", '0,a\n2,"b\n3,c\n', 2, "not closed"),
    ("", '0,a\n2,"b\n3,"c"\n', 2, "not closed"),
    *(("", "time\n1\n".encode(code).decode("latin-1"), 1, "UTF-16")
      for code in ["utf-16", "utf-16-le", "utf-16-be"]),
    ("", "\ufeff1\n".encode("utf-16-be").decode("latin-1"), 1, "UTF-16", "iconv"),
]


def stamps_in(marked):
    return [int(ns or typed) for typed, ns in MARK.findall(marked)]


class Formats(MadeUp):
    def run_marked(self, options, marked):
        """Returns the run, and what it should add to each stamp."""
        if max(stamps_in(marked), default=0) < WALL:
            return self.convert(options, MARK.sub(r"\1", marked)), WALL
        return self.convert(options, MARK.sub(r"\1", marked),
                            "--from realtime --to monotonic"), -WALL

    def check(self, options, marked):
        """Returns the warnings, but for that of a stamp outside the recording."""
        result, ahead = self.run_marked(options, marked)
        self.assertEqual(self.output(result).decode("latin-1"),
                         MARK.sub(lambda stamp: str(int(stamp[2] or stamp[1]) + ahead), marked))
        is_outside = min(stamps_in(marked), default=WALL) < 1760 * 10**9
        return [line for line in result.stderr.decode().splitlines()
                if not (is_outside and re.search("is an estimate|widest error", line))]

    def test_only_the_stamp_changes(self):
        for name, marked in READ.items():
            with self.subTest(name):
                self.assertEqual(self.check("", marked), [])

    def test_options_name_the_stamp(self):
        for options, marked in READ_WITH_OPTIONS:
            with self.subTest(options=options, text=marked):
                self.assertEqual(self.check(options, marked), [])

    def test_rows_that_plainly_have_no_stamp_are_counted(self):
        for options, marked, first, count in COUNTED:
            with self.subTest(marked[:60]):
                (warning,) = self.check(options, marked)
                self.assertIn(f"warning: standard input, line {first}: {count} line(s)", warning)

    def test_a_line_in_doubt_stops_it_until_that_line_is_skipped(self):
        for options, marked, line, text in IN_DOUBT:
            with self.subTest(marked):
                result, _ = self.run_marked(options, marked)
                self.assert_fails(result, 1, f"input, line {line}: ", f"'{text}'", "--skip")
                self.assertEqual(len(result.stdout.splitlines()), line - 1)
                whole = "".join(f"\\x{ord(byte):02x}" for byte in marked.splitlines()[line - 1])
                self.assertEqual(self.check(f"{options} --skip ^{whole}$", marked), [])

    def test_a_pattern_may_repeat_a_group_over_the_longest_line(self):
        text = "x" * (2**20 - 30)
        self.assertEqual(self.check(r'--pattern "(?:[^"\\]|\\.)*",(\d+)', f'"{text}",{N}\n'), [])

    def test_prefix_gives_each_line_the_latest_stamp(self):
        for name, marked in READ.items():
            if name == "byte-order mark and quotes":
                continue
            with self.subTest(name):
                result, ahead = self.run_marked("--prefix", marked)
                mark, prefix = "\xef\xbb\xbf" * marked.startswith("\xef"), ""
                expected = mark
                for line in re.findall(r"(?=[\s\S])[^\r\n]*(?:\r\n|\r|\n|)", marked[len(mark):]):
                    prefix = "".join(f"{ns + ahead} " for ns in stamps_in(line)) or prefix
                    expected += prefix + MARK.sub(r"\1", line)
                self.assertEqual(self.output(result).decode("latin-1"), expected)
        for options, text, expected in [
            (r"--pattern =(\S+)", "a=1767.5 b=1768.5\n", "1774500000000 a=1767.5 b=1768.5\n"),
            ("--as same", "[ 1767.500000] a", "1774.500000 [ 1767.500000] a"),
            ("--as s --value 1767.5,1768.5 1769.5", "",
             "1774.500000000 1767.5,1768.5\n1776.500000000 1769.5\n"),
        ]:
            self.assertEqual(self.converted(f"--to boottime --prefix {options}", text), expected)

    def test_json_stays_json(self):
        def dated(text, options="--as iso"):
            return json.loads(self.converted(rf"--pattern (1767\d+) {options}",
                                             text.replace("N", "1767250000000")))

        date = "2026-01-31T12:00:00.250000000Z"
        self.assertEqual(dated('{"a\\"": "b\\\\", "ts" : N, "in": [N,N], "s": "N"}'),
                         {'a"': "b\\", "ts": date, "in": [date, date], "s": date})
        self.assertEqual(dated('{"text": "a \\"ts\\": N, b"}'), {"text": f'a "ts": {date}, b'})
        self.assertEqual(dated('[N, "a"]'), [date, "a"])
        self.assertRegex(dated('{"ts":N}', "--error")["ts"], r"^1769860800250000000\+-\d+$")
        self.assertEqual(dated('{"ts":N}', ""), {"ts": 1769860800250000000})
        self.assertEqual(self.converted(r"--pattern (\d{9,}) --as iso", "a: 1767250000000, b"),
                         f"a: {date}, b")

    def test_the_longest_lines_of_each_log_pass(self):
        for first in (f"a 1 {S}: x", f"a-1 [000] {S}: x", f"[ {S}] x", "6,0,{0},-;x",
                      f"{EPOCH} brk(0)", f"{DATE} x"):
            for piece in "1", "1 ", " ", ":", "1.", "1,", "[", "\x1b[", "\t", "] ", ": ", \
                         "-1 ", "<":
                with self.subTest(first=first, piece=piece):
                    line = (piece * 2**20)[: 2**20 - 1] + "x\n"
                    result, _ = self.run_marked("", f"{first}\n{line}")
                    self.assertTrue(self.output(result).endswith(line.encode()))

    def test_refusals_name_the_line_and_keep_those_before(self):
        for options, text, line, *words in REFUSED:
            with self.subTest(text[:60]):
                result = self.convert(options, text)
                self.assert_fails(result, 1, f"standard input, line {line}: ", *words)
                self.assertEqual(len(result.stdout.splitlines()), line - 1)

    def test_text_without_any_stamp(self):
        for options, text, advice in [
            ("", "name,time\na,5\n", "--column N"),
            ("", "[Fri Dec 25 11:53:54 2026] a\n", "--column N"),
            ("", '{"ts": 1767060158441}\n', "--pattern"),
            ("", f"demo 101 cpu-clock: \n{CHAIN}", "six or nine decimals"),
            ("", "12:00:00.000100 brk(0)\n", "strace -ttt"),
            ("--format dmesg", "1\n", "brackets"),
            ("--pattern =(1)", "1\n", "--pattern"),
        ]:
            self.assert_fails(self.convert(options, text), 1, "no stamp", advice)


main()
