"""The GPU example on lavapipe. Its device clock is CLOCK_MONOTONIC, so the truth is known."""

import glob
import os
import statistics
import subprocess

from support import Case, main, program, trace_events

DRIVERS = glob.glob(f"/usr/share/vulkan/icd.d/lvp_icd.{os.uname().machine}.json")


def run_gpu(*arguments, driver, disguise=None):
    settings = {"VK_ICD_FILENAMES": driver, "MESA_SHADER_CACHE_DISABLE": "true"}
    if disguise:
        settings.update(LD_PRELOAD=program("VULKAN_DRIVER"), DRIVER=disguise)
    return subprocess.run([program("GPU"), *arguments], env={**os.environ, **settings},
                          capture_output=True, timeout=200)


class Gpu(Case):
    def lavapipe(self):
        if not DRIVERS:
            self.skipTest("lavapipe is not installed; Debian has it in mesa-vulkan-drivers")
        return DRIVERS[0]

    def check_trace(self, frames, bits, disguise=None):
        """Returns the GPU's stamps."""
        done = run_gpu(str(frames), str(bits), driver=self.lavapipe(), disguise=disguise)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn(b"jumped", done.stderr)
        spans = trace_events(done.stdout, "X")
        self.assertEqual([span["name"] for span in spans], ["submit", "wait", "fill"] * frames)
        stamps, misses, bounds = [], [], []
        for submit, wait, fill in zip(spans[0::3], spans[1::3], spans[2::3]):
            # Once a counter has gone round, it has shown each value more than once.
            if fill["end"] - spans[0]["begin"] < 1 << (bits - 1):
                self.assertFalse(fill["args"]["estimated"])
            self.assertNotEqual(fill["tid"], submit["tid"])
            for ns, stamp, bound in zip((fill["begin"], fill["end"]), fill["args"]["stamps"],
                                        fill["args"]["error_ns"]):
                half = 1 << (bits - 1)
                miss = (ns - int(stamp) + half) % (2 * half) - half
                self.assertLessEqual(abs(miss), bound)
                self.assertLess(bound, half // 2)
                # Only this shows that the stamp is of the right wrap.
                self.assertGreaterEqual(ns - miss, submit["begin"] - submit["args"]["error_ns"][0])
                self.assertLessEqual(ns - miss, wait["end"] + wait["args"]["error_ns"][1])
                stamps.append(int(stamp))
                misses.append(abs(miss))
                bounds.append(bound)
        print(f"{bits} bits: a median of {statistics.median(misses):.0f} ns off,",
              f"with a bound of {statistics.median(bounds):.0f} ns")
        return stamps

    def test_every_stamp_is_within_its_bound_of_the_truth(self):
        self.check_trace(30, 64)

    def test_a_narrow_counter_is_extended_across_its_wrap(self):
        stamps = self.check_trace(300, 32)
        self.assertLess(max(stamps), 1 << 32)
        self.assertNotEqual(stamps, sorted(stamps))

    def test_a_driver_may_have_only_the_khr_extension(self):
        self.check_trace(3, 64, disguise="khr")

    def test_a_time_domain_that_is_not_listed_is_not_read(self):
        done = run_gpu("3", driver=self.lavapipe(), disguise="no-domain")
        self.assertEqual((done.returncode, done.stdout), (1, b""))
        self.assertIn(b"no Vulkan device", done.stderr)

    def test_it_says_what_is_missing_or_wrong(self):
        for arguments, status, message in [([], 1, b"no Vulkan device"), (["0"], 2, b"usage"),
                                           (["1", "65"], 2, b"usage"), (["--help"], 2, b"usage")]:
            done = run_gpu(*arguments, driver="absent.json")
            self.assertEqual((done.returncode, done.stdout), (status, b""))
            self.assertIn(message, done.stderr)


main()
