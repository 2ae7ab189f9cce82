"""timecorr convert: finding the stamp, and leaving every other byte alone."""

import re

from support import Case, main, timecorr

# Each stamp is marked as {as typed|in ns}, or just {ns}.
S = "{1767.060158|1767060158000}"
NS = "{1767.060158441|1767060158441}"
N = "{1767060158441}"
COMMA = "{1767,060158|1767060158000}"
MARK = re.compile(r"\{([^|}]*)\|?([^}]*)\}")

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
                   f"     Web Content 21309 [001]  {S}: 1 cycles: 12.345678: x\n"
                   f"    my sh 1.5: 7 21308  {NS}: 1 cycles:\n"
                   f'        "a,b;[c] 21308  {S}: 1 printk:console: [    1.234567] x\n',
    "perf script, numbers first": f" 21308  {S}: a, b\n",
    "perf script, time alone": f" {NS}: \n {NS}:\n",
    "call chains": f"swapper     0 [000]  {S}: 1 cpu-clock: \n\t  401000 f 1.234567: (x)\n"
                   f"  main.c:12\n\nsh 1 [001] {S}: 1 cpu-clock: \n",
    "ftrace": f"# tracer: nop\n  <idle>-0  [000] d.h1.  {S}: tick: now=17\n",
    "ftrace on ticks": f"  <idle>-0  [000] d.h1.  {N}: tick\n",
    "dmesg": f"[    {{0.000000|0}}] Linux, 6.1\n[ {S}] a: 12.345678: [1.5]\n"
             f"               more [2.5]\n[{NS}][    T1] \"b\n",
    "dmesg --raw": f"<6>[ {S}] a\n",
    "dmesg --decode": f"kern  :info  : [ {S}] a\n",
    "dmesg --show-delta": f"[ {S} <    0.008259>] a\n",
    "dmesg --color": f"\x1b[32m[ {S}] \x1b[0m\x1b[33ma\x1b[0m\n",
    "kern.log": f"Dec 25 12:00:00 host kernel: [ {S}] a\n",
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
    ("--column 4", f"sh 1 12.345678: {N}\n"),
    ("--column 3", f"1.000000: 7 {S}: x\n"),
    ("--column 1", f"[ {S}] a\n[{S}] b\n"),
    ("--column 2", f"[ {S}] a\n[{S}] b\n"),
    ("--separator comma", "{1767},060\n"),
    ("--separator ;", f"{COMMA};a\n"),
    ("--separator space", f"{COMMA} a\n"),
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
    ("", "1,a\nTotal,4\n", 2, "'Total'", "'# '"),
    ("", "1,a\n#N/A,b\n", 2, "'#N/A'"),
    ("", '1,"a\nb"\n2;c\n', 3, "'2;c'", "comma"),
    ("--column 2", "a,1\nb\n", 2, "no column 2"),
    ("", "1767,060158\n", 1, "'1767'", "'1767,060158'", "--separator"),
    ("", "1767,060158;a\n", 1, "--separator semicolon", "--separator comma"),
    ("", "id,time\n1,1767060158441\n", 2, "--column 1", "--column 2"),
    ("", "1767060158441 sh 12.345678: x\n", 1, "'12.345678'", "--column"),
    ("", "sh 1 1767.060158: x\n   1.000000: 7 1767.060158: x\n", 2, "'1.000000'", "--column"),
    ("", "7,up 21308 1767.060158: x\n", 1, "'7' or '1767.060158'", "--column"),
    ("", "1767.5\n1768\n", 2, "'1768.0'"),
    ("", "1767\n1767.5\n", 2, "'1767' on line 1", "'1767.0'"),
    ("", "[ 1.000000] a\nb\n", 2, "'b' has no stamp"),
    ("", "sh 1 1767.060158: x\nLost\n", 2, "'Lost' has no stamp"),
    ("", '1,a\n2,"b\n3,c\n', 2, "not closed"),
    ("", '1,a\n2,"b\n3,"c"\n', 2, "not closed"),
    ("", "a,1767060158441\n" * 40, 33, "column 1", "--column N"),
    *(("", "time\n1\n".encode(code).decode("latin-1"), 1, "UTF-16")
      for code in ["utf-16", "utf-16-le", "utf-16-be"]),
    ("", "\ufeff1\n".encode("utf-16-be").decode("latin-1"), 1, "UTF-16", "iconv"),
]


def convert(options, text):
    """To the same clock, so that the results are known. --error shows which were converted."""
    return timecorr("convert", "--from", "tai", "--to", "tai", "--error", *options.split(),
                    text=text.encode("latin-1"))


class Layouts(Case):
    def check(self, options, marked):
        output = self.output(convert(options, MARK.sub(r"\1", marked))).decode("latin-1")
        self.assertEqual(output, MARK.sub(lambda stamp: f"{stamp[2] or stamp[1]}+-0", marked))

    def test_only_the_stamp_changes(self):
        for name, marked in READ.items():
            with self.subTest(name):
                self.check("", marked)

    def test_options_name_the_stamp(self):
        for options, marked in READ_WITH_OPTIONS:
            with self.subTest(options=options, text=marked):
                self.check(options, marked)

    def test_refusals_name_the_line_and_keep_those_before(self):
        for options, text, line, *words in REFUSED:
            with self.subTest(text[:60]):
                result = convert(options, text)
                self.assert_fails(result, 1, f"standard input, line {line}: ", *words)
                self.assertEqual(len(result.stdout.splitlines()), line - 1)

    def test_text_without_any_stamp(self):
        for text in "name,time\na,1767060158441\n", "[Fri Dec 25 11:53:54 2026] a\n":
            self.assert_fails(convert("", text), 1, "no stamp in column 1", "--column N")


main()
