#!/usr/bin/env python3
"""Writes the library to a folder as timecorr.c, timecorr.h and timecorr.hpp, to be vendored."""

import argparse
import re
from pathlib import Path
from typing import Dict, List, Optional, Tuple

ROOT = Path(__file__).resolve().parents[1]
SEARCHED = [ROOT / "lib", ROOT / "include"]
HEADER = ROOT / "include/timecorr.h"
NOTICE = "/* libtimecorr's lib/amalgamate.py wrote this file. Make changes in the sources. */"

# The branches of #if that stand round a line, outermost first, by where each opens in the output.
Branches = Tuple[int, ...]


class Amalgam:
    """
    One output file. Every conditional is kept, for the user's compiler to decide. So a header is
    left out only where an earlier copy is sure to have been compiled.
    """

    def __init__(self, top: Path) -> None:
        self.top = top
        self.lines: List[str] = []
        self.copies: Dict[Path, List[Branches]] = {}
        self.copy(top, ())

    def copy(self, path: Path, branches: Branches) -> None:
        text = path.read_text(encoding="utf-8")
        guard = re.search(r"^(#ifndef (\w+_H))\n#define \2$", text, re.M)
        if guard:
            earlier = self.copies.setdefault(path, [])
            if any(branches[:len(outer)] == outer for outer in earlier):
                return
            earlier.append(branches)
        if path == HEADER and self.top != HEADER:
            self.lines.append(f'#include "{HEADER.name}"')
            return

        self.lines.append(f"/* ---- {path.relative_to(ROOT).as_posix()} ---- */")
        enclosing = [branches]
        for line in text.splitlines():
            if included := find_included(line, path):
                self.copy(included, enclosing[-1])
                continue
            self.lines.append(line)
            if re.match(r"\s*#\s*(elif|else|endif)", line):
                enclosing.pop()
            if guard and line == guard[1]:
                enclosing.append(enclosing[-1])
            elif re.match(r"\s*#\s*(if|elif|else)", line):
                enclosing.append((*enclosing[-1], len(self.lines)))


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="made if it is missing")
    folder = parser.parse_args().folder
    if folder.resolve() in SEARCHED:
        parser.error(f"the files would overwrite their own sources in {folder}")
    try:
        texts = {top.name: "\n".join([NOTICE, *Amalgam(top).lines, ""])
                 for top in (ROOT / "lib/timecorr.c", HEADER, HEADER.with_suffix(".hpp"))}
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            (folder / name).write_bytes(text.encode())
    except OSError as error:
        parser.exit(1, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
