"""Writes the pages of section 3 from the public header, one for each family of calls.

usage: header_to_man.py HEADER PAGE VERSION DATE
       header_to_man.py HEADER --links

`/** # PAGE: summary */` starts a page, and any other `/** ... */` documents the declarations up to
the next one, or introduces the page if none follow. A paragraph that starts with "It returns" or
"They return" goes under RETURN VALUE, with its list of lines that start with "- ". One that starts
with "Errors:" goes under ERRORS, and is split at its semicolons. The header's first comment has what
holds for all calls. A page's example is examples/PAGE.c.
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

OTHER_PAGES = [("timecorr", 1), ("clock_gettime", 2), ("perf_event_open", 2)]


def escape(line: str) -> str:
    line = line.replace("\\", r"\e").replace("^", r"\(ha")
    return r"\&" + line if line.startswith((".", "'")) else line


def paragraphs(comment: str) -> list[str]:
    text = re.sub(r"^ ?\*(?: |$)", "", comment, flags=re.MULTILINE)
    return [" ".join(part.split()) for part in re.split(r"\n\n|\n(?=- )", text.strip())]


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
    return text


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
    if declarations.startswith("#if"):  # The values differ between systems, so show only the names.
        declarations = "\n".join(dict.fromkeys(re.findall(r"#define \w+", declarations)))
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


def functions(text: str) -> list[str]:
    return [match[2] for match in PROTOTYPE.finditer(text)]


def families(header: str) -> dict[str, tuple[str, str]]:
    """Each page's summary, and its part of the header."""
    pieces = re.split(r"/\*\* # (\w+): (.*) \*/", header[: header.rindex("#ifdef __cplusplus")])
    return {pieces[i]: (pieces[i + 1], pieces[i + 2]) for i in range(1, len(pieces), 3)}


def sections(text: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {"DESCRIPTION": [], "RETURN VALUE": [], "ERRORS": []}
    for block in text.split("/**")[1:]:
        comment, declarations = block.split("*/", 1)
        heading = [".TP", ", ".join(rf"\fB{name}\fR()" for name in functions(declarations))]
        described: list[str] = []
        for paragraph in paragraphs(comment):
            if paragraph.startswith("Errors: "):
                errors = paragraph.removeprefix("Errors: ").removesuffix(".").split("; ")
                lines = (prose(f"{error[0].upper()}{error[1:]}.") for error in errors)
                found["ERRORS"] += [*heading, "\n.br\n".join(lines)]
            elif paragraph.startswith(("It returns", "They return")):
                found["RETURN VALUE"] += [*heading, prose(paragraph)]
            elif paragraph.startswith("- "):
                found["RETURN VALUE"] += [".RS", r".IP \- 2", prose(paragraph[2:]), ".RE"]
            else:
                described += [".PP", prose(paragraph)]
        if declarations.strip():
            described = [".PP", ".nf", *code(declarations.strip()), ".fi", ".RS 4",
                         *described[1:], ".RE"]
        found["DESCRIPTION"] += described
    return found


def page(header: str, name: str, version: str, date: str) -> str:
    _, results, errors, *notes = map(prose, paragraphs(header[len("/*") : header.index("*/")]))
    summary, text = families(header)[name]
    found = sections(text)
    if "TIMECORR_API int " not in text:
        results, errors = "", "These calls report no errors."
    if name == "timecorr":
        found["DESCRIPTION"] += [".SS The other pages"] + [
            f".TP\n.BR {other} (3)\n{about}" for other, (about, _) in families(header).items()
            if other != name]
    example = (Path(__file__).parent / "examples" / f"{name}.c").read_text(encoding="ascii")
    others = [(other, 3) for other in families(header) if other != name] + OTHER_PAGES
    lines = [
        f'.TH {name.upper()} 3 {date} "libtimecorr {version}"',
        ".nh",
        ".ad l",
        ".SH NAME",
        ",\n".join(dict.fromkeys([name, *functions(text)])) + r" \- " + summary,
        SYNOPSIS,
        ".SH DESCRIPTION", *found["DESCRIPTION"],
        ".SH RETURN VALUE", results, *found["RETURN VALUE"],
        ".SH ERRORS", errors, *found["ERRORS"],
        ".SH NOTES", "\n.PP\n".join(notes),
        ".SH EXAMPLES", ".nf", "\n".join(map(escape, example.expandtabs(4).splitlines())), ".fi",
        ".SH SEE ALSO", ",\n".join(f".BR {other} ({section})" for other, section in others),
    ]
    return re.sub(r"^(\.SH .*)\n\.PP$", r"\1", "\n".join(filter(None, lines)),
                  flags=re.MULTILINE)


def main() -> None:
    if len(sys.argv) != 5 and sys.argv[2:] != ["--links"]:
        sys.exit(__doc__)
    header = re.sub(r"/\* part: .*\n", "", Path(sys.argv[1]).read_text(encoding="ascii"))
    if sys.argv[2] == "--links":
        for name, (_, text) in families(header).items():
            print(":".join(dict.fromkeys([name, *functions(text)])))
    else:
        print(page(header, *sys.argv[2:]))


if __name__ == "__main__":
    main()
