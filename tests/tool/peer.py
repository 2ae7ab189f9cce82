"""A peer whose clock is a known function of the monotonic one.

usage: peer.py LOG EXPRESSION
For each request it prints EXPRESSION, of the time `ns` and the request's number `n`, and adds a
line to LOG.
"""

import sys
import time
from time import sleep  # for the expression

OFFSET = 5000 * 10**9


def shown(monotonic_ns):
    """It runs 400 ppm fast."""
    return OFFSET + monotonic_ns + monotonic_ns // 2500


def seconds(ns, decimals):
    return f"{ns // 10**9}.{ns % 10**9:09}"[: decimals - 9 or None]


if __name__ == "__main__":
    expression = compile(sys.argv[2], "expression", "eval")
    with open(sys.argv[1], "a", buffering=1) as log:
        for n, _ in enumerate(sys.stdin):
            ns = shown(time.monotonic_ns())
            sys.stdout.write(f"{eval(expression)}\n")
            sys.stdout.flush()
            log.write("\n")
