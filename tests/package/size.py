"""usage: size.py STATIC. A program that only reads clocks must not link the rest of the library."""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STATIC = sys.argv[1]


def inspect(tool, expression):
    """What a tool says of a program that returns this."""
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["cc", "-O2", f"-I{ROOT}/include", "-xc", "-", "-xnone", STATIC,
                        "-Wl,--gc-sections", "-o", f"{scratch}/program"], check=True, text=True,
                       input=f"#include <timecorr.h>\nint main(void) {{ return {expression}; }}")
        return subprocess.check_output([*tool, f"{scratch}/program"], text=True)


def sizes(expression):
    """Its bytes of code, with constants, and of data."""
    text, data, bss = map(int, inspect(["size"], expression).splitlines()[1].split()[:3])
    return text, data + bss


class Size(unittest.TestCase):
    def test_ticks_and_their_frequency(self):
        bare = sizes("0")
        used = sizes("timecorr_ticks_to_ns(timecorr_ticks() + timecorr_ticks_ordered()) > "
                     "timecorr_ns_to_ticks(timecorr_frequency())")
        print(f"{used[0] - bare[0]} bytes of code and {used[1] - bare[1]} of data")
        self.assertIn(used[0] - bare[0], range(1000, 16001))
        self.assertIn(used[1] - bare[1], range(1000, 24001))

    def test_init_and_now_bring_no_timeline_and_no_queue(self):
        program = "timecorr_init(0) + (int)timecorr_now(TIMECORR_REALTIME)"
        files = set(re.findall(r"/lib/(\w+)/(\S+\.c):", inspect(["nm", "-l"], program)))
        self.assertIn(("clock", "chain.c"), files)
        self.assertEqual({part for part, _ in files} & {"timeline", "thread", "probe"}, set())
        self.assertNotIn(("clock", "queue.c"), files)
        self.assertNotIn(("os", "linux/boot.c"), files)
        bare, used = sizes("0"), sizes(program)
        print(f"{used[0] - bare[0]} bytes of code and {used[1] - bare[1]} of data")
        self.assertIn(used[1] - bare[1], range(1000, 65536))


unittest.main(argv=sys.argv[:1], verbosity=2)
