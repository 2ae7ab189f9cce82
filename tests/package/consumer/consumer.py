"""As consumer.c, through the exported functions and against Python's own clock."""

import ctypes
import time

MONOTONIC, TICKS, SLACK_NS = 1, 64, 1_000_000

library = ctypes.CDLL("libtimecorr.so.1")
library.timecorr_ticks.restype = library.timecorr_now.restype = ctypes.c_uint64
library.timecorr_timeline_self.restype = ctypes.c_void_p
library.timecorr_version.restype = ctypes.c_char_p
library.timecorr_convert.argtypes = [ctypes.c_void_p, ctypes.c_int, ctypes.c_uint64, ctypes.c_int,
                                     ctypes.c_void_p, ctypes.c_void_p]

before = time.monotonic_ns()
ticks, now = library.timecorr_ticks(), library.timecorr_now(MONOTONIC)
after = time.monotonic_ns()
ns, error_ns = ctypes.c_uint64(), ctypes.c_uint64()
assert library.timecorr_convert(library.timecorr_timeline_self(), TICKS, ticks, MONOTONIC,
                                ctypes.byref(ns), ctypes.byref(error_ns)) >= 0
assert before - error_ns.value <= ns.value <= after + error_ns.value
assert before - SLACK_NS <= now <= after + SLACK_NS
print(library.timecorr_version().decode())
