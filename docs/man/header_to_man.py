"""Writes timecorr(3) from the public header.

usage: header_to_man.py HEADER VERSION DATE
       header_to_man.py HEADER --functions

The header's first comment gives the page's summary and introduction. `/** # Heading */` starts a
section, and any other `/** ... */` documents the declarations up to the next one.
"""

import re
import sys
import textwrap
from pathlib import Path

WIDTH = 71  # of code, so that it fits a terminal of 80 columns
PROTOTYPE = re.compile(r"^TIMECORR_API\s+([^;(]*?(\w+)\([^;]*;)", re.MULTILINE)

SYNOPSIS = r""".SH SYNOPSIS
.nf
.B #include <timecorr.h>
.PP
cc program.c $(pkg\-config \-\-cflags \-\-libs libtimecorr)
.fi"""

SEE_ALSO = """.SH SEE ALSO
.BR timecorr (1),
.BR clock_gettime (2),
.BR perf_event_open (2)"""


def escape(line: str) -> str:
    line = line.replace("\\", r"\e").replace("^", r"\(ha")
    return r"\&" + line if line.startswith((".", "'")) else line


def paragraphs(comment: str) -> list[str]:
    text = re.sub(r"^ ?\*(?: |$)", "", comment, flags=re.MULTILINE)
    return [" ".join(part.split()) for part in text.strip().split("\n\n")]


def prose(paragraph: str) -> str:
    sentences = re.split(r"(?<=\.) (?=[A-Z`])", paragraph)
    text = "\n".join(
        escape(line)
        for sentence in sentences
        for line in textwrap.wrap(sentence, WIDTH, break_on_hyphens=False)
    )
    text = re.sub(r"`([^`]*)`", r"\\fI\1\\fR", text)
    text = re.sub(r"(?<!\S)-(?=E[A-Z]+\b|\s)", r"\\-", text)
    text = re.sub(r"(?<!\\fI)\b(timecorr_\w+|TIMECORR_\w+|\w+(?=\(\d?\)))", r"\\fB\1\\fR", text)
    return re.sub(r"^Errors\b", r"\\fBErrors\\fR", text)


def wrap_prototype(match: re.Match[str]) -> str:
    head, parameters = " ".join(match[1].split()).split("(", 1)
    first, *rest = re.split(r"(?<=,) ", parameters)
    lines = [f"{head}({first}"]
    if len(lines[0]) > WIDTH:
        lines = [f"{head}(", " " * 8 + first]
    for parameter in rest:
        if len(lines[-1]) + len(parameter) < WIDTH:
            lines[-1] += " " + parameter
        else:
            lines.append(" " * 8 + parameter)
    return "\n".join(lines)


def code(declarations: str) -> list[str]:
    """Declarations in bold, each remark beside its line or, if that is too wide, above it."""
    lines = []
    for line in PROTOTYPE.sub(wrap_prototype, declarations).expandtabs(4).splitlines():
        declaration, opener, remark = line.partition("/*")
        declaration = declaration.rstrip()
        remark = opener + remark
        if remark and (not declaration or len(f"{declaration} {remark}") > WIDTH):
            indent = line[: len(line) - len(line.lstrip())]
            lines += [escape(indent + part) for part in textwrap.wrap(remark, WIDTH - len(indent))]
            remark = ""
        if declaration:
            lines.append(rf"\fB{escape(declaration)}\fR {escape(remark)}".rstrip())
    return lines


def entry(comment: str, declarations: str) -> list[str]:
    if comment.strip().startswith("# "):
        return [".SH " + comment.strip()[2:].upper()]
    text = "\n.PP\n".join(prose(paragraph) for paragraph in paragraphs(comment))
    return [".PP", ".nf", *code(declarations.strip()), ".fi", ".RS 4", text, ".RE"]


def functions(header: str) -> list[str]:
    return [match[2] for match in PROTOTYPE.finditer(header)]


def page(header: str, version: str, date: str) -> str:
    summary, *introduction = paragraphs(header[len("/*") : header.index("*/")])
    lines = [
        f'.TH TIMECORR 3 {date} "libtimecorr {version}" "Library Functions Manual"',
        ".nh",
        ".ad l",
        ".SH NAME",
        *(name + "," for name in functions(header)),
        r"timecorr \- " + summary.partition(": ")[2].rstrip("."),
        SYNOPSIS,
        ".SH DESCRIPTION",
        "\n.PP\n".join(prose(paragraph) for paragraph in introduction),
    ]
    for block in header[: header.rindex("#ifdef __cplusplus")].split("/**")[1:]:
        comment, declarations = block.split("*/", 1)
        lines += entry(comment, declarations)
    text = "\n".join([*lines, SEE_ALSO])
    return re.sub(r"^(\.SH .*)\n\.PP$", r"\1", text, flags=re.MULTILINE)


def main() -> None:
    if len(sys.argv) != 4 and sys.argv[2:] != ["--functions"]:
        sys.exit(__doc__)
    header = re.sub(r"/\* part: .*\n", "", Path(sys.argv[1]).read_text(encoding="ascii"))
    if sys.argv[2] == "--functions":
        print(*functions(header), sep="\n")
    else:
        print(page(header, sys.argv[2], sys.argv[3]))


if __name__ == "__main__":
    main()
