"""The Lua tracer's cost per event, on ticks and on clock_gettime, in interleaved runs."""

import statistics
import subprocess
import sys
import tempfile

ROUNDS = 21
# Prints the ns of CPU time that the hook adds to a call or a return.
SCRIPT = b"""
local calls = 500000
local function empty() end
local function seconds()
  local start = os.clock()
  for _ = 1, calls do empty() end
  return os.clock() - start
end
local traced = seconds()
debug.sethook()
print((traced - seconds()) * 1e9 / (2 * calls))
"""


def spread(values, digits):
    low, median, high = (f"{value:.{digits}f}" for value in statistics.quantiles(values))
    return f"{median} (quartiles {low} to {high})"


with tempfile.NamedTemporaryFile(suffix=".lua") as script:
    script.write(SCRIPT)
    script.flush()
    ticks, system = zip(*([float(subprocess.check_output([tracer, "-o", "/dev/null", script.name]))
                           for tracer in sys.argv[1:]] for _ in range(ROUNDS)))
print("Lua tracer, ns per event")
print("  timecorr_ticks ", spread(ticks, 1))
print("  clock_gettime  ", spread(system, 1))
print("  ratio          ", spread([one / other for one, other in zip(ticks, system)], 2))
