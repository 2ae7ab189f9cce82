"""The jobs for systems other than Linux, and the packages that they need."""

from typing import Callable

from tally import Program

PACKAGES: list[str] = []
JOBS: dict[str, Callable[[], list[Program]]] = {}
