"""The kinds of job: a command, a native build with its meson tests, and a row of guests.txt."""

import json
import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from string import Template

from tally import Program

ROOT = Path(__file__).resolve().parents[2]
BUILDS = ROOT / "build-tests"
TABLE = ROOT / "tests/guests.txt"
QEMU_USER = {"armhf": "qemu-arm"}
SUITE_SECONDS = 600
SANITIZER_OPTIONS = {"TSAN_OPTIONS": "halt_on_error=1", "UBSAN_OPTIONS": "print_stacktrace=1"}


def execute(name: str, *command: str | Path, variables: dict[str, str] | None = None) -> Program:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, errors="replace", cwd=ROOT,
                          env={**os.environ, **(variables or {})})
    return Program(name, done.stdout, done.returncode)


def build(configuration: str, *targets: str) -> Program:
    return execute("build", "tests/harness/build", configuration, *targets)


def lint(check: str) -> list[Program]:
    return [execute(check, "tests/harness/lint", "--check", check)]


def meson_tests(job: str, configuration: str, *options: str) -> list[Program]:
    built = build(configuration)
    if built.status:
        return [built]
    log = BUILDS / configuration / f"meson-logs/{job}.json"
    log.unlink(missing_ok=True)
    meson = execute("meson test", "meson", "test", "-C", BUILDS / configuration, "--no-rebuild",
                    "--logbase", job, *options, variables=SANITIZER_OPTIONS)
    programs = []
    for test in map(json.loads, log.read_text().splitlines() if log.exists() else []):
        status = {"OK": 0, "EXPECTEDFAIL": 0, "SKIP": 77}.get(test["result"])
        if status is None:
            status = test["returncode"] if test["returncode"] not in (0, 77) else 1
        output = (test["stdout"] or "") + (test.get("stderr") or "")
        programs.append(Program(f"{test['name']} ({test['result']})", output, status))
    if not programs or (meson.status and all(p.status in (0, 77) for p in programs)):
        programs.append(Program(meson.name, meson.output, meson.status or 1))
    return [built, *programs]


@dataclass
class Row:
    name: str
    guest: str
    options: str
    binary: str
    may_skip: str
    variables: str
    suites: str

    def commands(self) -> list[list[str]]:
        """Each program that the suites name, as a path in the build and its arguments."""
        directory = BUILDS / self.binary
        targets = json.loads((directory / "meson-info/intro-targets.json").read_text())
        programs = sorted(os.path.relpath(target["filename"][0], directory)
                          for target in targets if target["type"] == "executable")
        commands = []
        for pattern, *arguments in (suite.split(":") for suite in self.suites.split()):
            matches = [name for name in programs if fnmatch(name, f"tests/{pattern}")]
            if not matches:
                raise LookupError(f"the {self.binary} build has no program tests/{pattern}")
            commands += [[name, *arguments] for name in matches]
        return commands

    def run(self) -> list[Program]:
        configured = build(self.binary, "build.ninja")
        if configured.status:
            return [configured]
        commands = self.commands()
        built = build(self.binary, *(command[0] for command in commands))
        if built.status:
            return [built]
        variables = [f"TEST_MAY_SKIP={','.join(self.may_skip.replace(',', ' ').split())}",
                     *shlex.split(self.variables)]
        if "TEST_SEED" in os.environ:
            variables.append("TEST_SEED=" + os.environ["TEST_SEED"])
        run = self.run_here if self.guest in ("native", "qemu-user", "gvisor") else self.boot
        programs = run([[str(BUILDS / self.binary / path), *rest] for path, *rest in commands],
                       variables)
        for program in programs:
            program.name = program.name.removeprefix(f"{BUILDS / self.binary}/")
            program.may_skip = False
        return programs

    def run_here(self, commands: list[list[str]], variables: list[str]) -> list[Program]:
        prefix = ["timeout", "--foreground", "-v", str(SUITE_SECONDS), "env", *variables]
        if self.guest == "qemu-user":
            prefix += [QEMU_USER.get(self.binary, f"qemu-{self.binary}"),
                       *shlex.split(self.options)]
        if self.guest == "gvisor":
            prefix += ["runsc", "--root", str(BUILDS / "runsc"), "--network=none",
                       "--ignore-cgroups", *["--rootless"] * (os.getuid() != 0), "do"]
        return [execute(command[0], *prefix, *command) for command in commands]

    def boot(self, commands: list[list[str]], variables: list[str]) -> list[Program]:
        words = shlex.split(self.options)
        words += [word for variable in variables for word in ("--env", variable)]
        words += [word for command in commands for word in ("+", *command)][1:]
        guest = execute("guest", "tests/harness/guest", self.guest, *words)
        ended = re.findall(r"^@@run (.*)\n((?s:.*?))@@exit (\d+)$", guest.output, re.M)
        programs = [Program(name, output, int(status)) for name, output, status in ended]
        rest = re.split(r"@@exit \d+\n", guest.output)[-1]
        for command in commands[len(programs):]:
            programs.append(Program(command[0], rest, guest.status or 1))
            rest = "never started"
        if guest.status and not any(program.status for program in programs):
            programs.append(Program(guest.name, rest, guest.status))
        return programs


def read_rows() -> list[Row]:
    rows: list[Row] = []
    names: dict[str, str] = {}
    for number, line in enumerate(TABLE.read_text().splitlines(), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        try:
            line = Template(line).substitute(names)
        except KeyError as name:
            raise SystemExit(f"{TABLE}:{number}: no earlier line defines {name}") from None
        if definition := re.fullmatch(r"(\w+) += (.*)", line):
            names[definition[1]] = definition[2]
            continue
        cells = ["" if cell.strip() == "-" else cell.strip() for cell in line.split("|")]
        if len(cells) != 7 or not cells[6]:
            raise SystemExit(f"{TABLE}:{number}: a row has 7 cells, the last with a suite")
        if any(row.name == cells[0] for row in rows):
            raise SystemExit(f"{TABLE}:{number}: {cells[0]} names an earlier row too")
        rows.append(Row(*cells))
    return rows
