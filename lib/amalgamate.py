#!/usr/bin/env python3
"""Writes the library to a folder as timecorr.c, timecorr.h and timecorr.hpp, to be vendored."""

import argparse
import re
import zlib
from pathlib import Path
from typing import Dict, List, Optional, Set, Tuple

ROOT = Path(__file__).resolve().parents[1]
SEARCHED = [ROOT / "lib", ROOT / "include"]
SOURCE, HEADER = ROOT / "lib/timecorr.c", ROOT / "include/timecorr.h"
NEEDS = {"clock": "", "perf": "clock", "thread": "clock perf", "timeline": "clock",
         "probe": "clock perf thread timeline"}

# The lines from such a comment to the next, or to the end of the file, are for those parts alone.
MARK = re.compile(r"/\* part: (.+) \*/")
# A declaration or definition at the left margin, of a name that the linker would see.
GLOBAL = re.compile(r"^(?!static |typedef |TIMECORR_)(?:extern )?"
                    r"((?:\w+(?:\([^()\n]*\))?[ *\n]+)+?(?<!struct )(?<!enum )(timecorr_\w+))"
                    r"(\[\w+\])?(?:\s+HIDDEN)?(?=[(;]| =)", re.M)

# The branches of #if that stand round a line, outermost first, by where each opens in the output.
Branches = Tuple[int, ...]


class Amalgam:
    """
    One output file. Every conditional is kept, for the user's compiler to decide. So a header is
    left out only where an earlier copy is sure to have been compiled, and needs its guard only if
    there are several copies.
    """

    def __init__(self, top: Path, parts: Set[str]) -> None:
        self.top, self.parts = top, parts
        self.lines: List[str] = []
        self.copies: Dict[str, List[Branches]] = {}
        self.guards: Dict[str, List[int]] = {}
        self.copy(top, ())
        for header, guard_lines in self.guards.items():
            if top == SOURCE and len(self.copies[header]) == 1:
                for at in guard_lines:
                    self.lines[at] = ""

    def is_first(self, header: str, branches: Branches) -> bool:
        earlier = self.copies.setdefault(header, [])
        if any(branches[:len(outer)] == outer for outer in earlier):
            return False
        earlier.append(branches)
        return True

    def copy(self, path: Path, branches: Branches) -> None:
        text = path.read_text(encoding="utf-8")
        guard = re.search(r"^(#ifndef (\w+_H))\n#define \2$", text, re.M)
        if guard and not self.is_first(str(path), branches):
            return
        if path == HEADER and self.top != HEADER:
            self.lines.append(f'#include "{HEADER.name}"')
            return

        self.lines.append(f"/* ---- {path.relative_to(ROOT).as_posix()} ---- */")
        enclosing, wanted = [branches], True
        for line in text.splitlines():
            if mark := MARK.fullmatch(line):
                wanted = not self.parts.isdisjoint(mark[1].split(" or "))
            if mark or not wanted:
                continue
            if included := find_included(line, path):
                self.copy(included, enclosing[-1])
            elif not line.startswith("#include <") or self.is_first(line, enclosing[-1]):
                self.lines.append(line)
            if re.match(r"\s*#\s*(elif|else|endif)", line):
                enclosing.pop()
            if guard and line == guard[1]:
                enclosing.append(enclosing[-1])
                self.guards[str(path)] = [len(self.lines) - 1, len(self.lines)]
            elif re.match(r"\s*#\s*(if|elif|else)", line):
                enclosing.append((*enclosing[-1], len(self.lines)))
        if guard:
            self.guards[str(path)].append(len(self.lines) - 1)

    def text(self) -> str:
        return re.sub(r"\n{3,}", "\n\n", "\n".join(self.lines)) + "\n"


def find_included(line: str, path: Path) -> Optional[Path]:
    """The file of ours that a line of `path` includes, if any."""
    include = re.match(r'\s*#\s*include\s*([<"])(.+?)[>"]', line)
    if not include:
        return None
    quoted, name = include[1] == '"', include[2]
    for folder in [path.parent, *SEARCHED] if quoted else [HEADER.parent]:
        if (folder / name).is_file():
            return (folder / name).resolve()
    if quoted:
        raise FileNotFoundError(f"{path} includes {name}, which is missing")
    return None


def write_library(parts: Set[str], prefix: str) -> Dict[str, str]:
    source, header, cxx = (Amalgam(top, parts).text()
                           for top in (SOURCE, HEADER, HEADER.with_suffix(".hpp")))
    public = re.findall(r"^TIMECORR_API [^;(]*\b(timecorr_\w+)[(;]", header, re.M)
    switches = ["AMALGAMATION", *(f"WITHOUT_{part.upper()}" for part in NEEDS if part not in parts)]
    source = "".join(f"#define TIMECORR_{switch} 1\n" for switch in switches) + GLOBAL.sub(
        lambda found: found[0] if found[2] in public else f"static {found[1]}{found[3] or ''}", source)
    options = f"--parts {','.join(part for part in NEEDS if part in parts)}"
    options += f" --prefix {prefix}" if prefix else ""
    names = "#define TIMECORR_VENDORED 1\n"
    if prefix or parts != set(NEEDS):
        header = re.sub(r"(TIMECORR_COPY (!= )?)0", rf"\g<1>{zlib.crc32(options.encode())}", header)
        names += "" if prefix else "#define TIMECORR_HIDDEN_COPY 1\n"
    if prefix:
        names += "".join(f"#define {name} {prefix}{name}\n" for name in public)
        # A call's new name is in turn the macro for its inline form, if it has one.
        header = re.sub(rf"^#define (?=({'|'.join(public)})\()", f"#define {prefix}", header,
                        flags=re.M)
        # C++'s inline functions have linker names too.
        cxx = cxx.replace("\nnamespace timecorr\n", f"\nnamespace {prefix}timecorr\n").replace(
            "} // namespace timecorr\n", f"}}\nnamespace timecorr = {prefix}timecorr;\n")
    header = header.replace("#define TIMECORR_H\n", f"#define TIMECORR_H\n{names}")
    notice = f"/* Written by libtimecorr's lib/amalgamate.py {options}. Change its sources. */\n"
    return {"timecorr.c": notice + source, "timecorr.h": notice + header,
            "timecorr.hpp": notice + cxx}


def parts_from(text: str) -> Set[str]:
    parts = set()
    for name in map(str.strip, text.split(",")):
        if name not in NEEDS:
            raise argparse.ArgumentTypeError(f"no part is called '{name}'; "
                                             f"the parts are {', '.join(NEEDS)}")
        parts |= {name, *NEEDS[name].split()}
    return parts


def prefix_from(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", text):
        raise argparse.ArgumentTypeError(f"'{text}' cannot start a name in C")
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="made if it is missing")
    parser.add_argument("--parts", type=parts_from, default=set(NEEDS), metavar="LIST",
                        help=f"write only these of {','.join(NEEDS)}, and those that they need")
    parser.add_argument("--prefix", type=prefix_from, metavar="NAME",
                        help="put this before every name that the linker sees")
    arguments = parser.parse_args()
    if arguments.folder.resolve() in SEARCHED:
        parser.error(f"the files would overwrite their own sources in {arguments.folder}")
    try:
        texts = write_library(arguments.parts, arguments.prefix or "")
        arguments.folder.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            (arguments.folder / name).write_bytes(text.encode())
    except OSError as error:
        parser.exit(1, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
