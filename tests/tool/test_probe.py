"""timecorr probe."""

import json
import os
import re
from pathlib import Path

from support import Case, main, need_perf_clock, timecorr

HEADER = Path(__file__).parents[2] / "include/timecorr.h"


class Probe(Case):
    def probe(self, **options):
        return json.loads(self.output(timecorr("probe", "--json", **options)))

    def test_reports_every_feature_of_the_header(self):
        names = re.findall(r"TIMECORR_FEATURE_(\w+) = ", HEADER.read_text())
        features = self.probe()["features"]
        self.assertEqual(list(features), [name.lower() for name in names])
        text = self.output(timecorr("probe")).decode()
        for name, answer in features.items():
            verdict = {True: "yes", False: "no", None: r"\?"}[answer["present"]]
            self.assertRegex(text, rf"(?m)^{name} +{verdict} +\S")
            self.assertTrue(answer["why"])

    def test_describes_this_machine(self):
        report = self.probe()
        self.assertEqual((report["version"], report["kernel"], report["machine"]),
                         (os.environ["VERSION"], os.uname().release, os.uname().machine))
        for key in "frequency_hz", "resolution_ns", "ticks_cost_ns", "now_cost_ns":
            self.assertGreater(report[key], 0, key)
        self.assertNotIn("unknown", report.values())

    def test_fallback(self):
        report = self.probe(env={**os.environ, "TIMECORR_SOURCE": "system"})
        self.assertEqual((report["tick_source"], report["frequency_hz"]), ("system", 10**9))
        self.assertIs(report["features"]["counter"]["present"], False)

    def test_perf_clock_has_a_bound(self):
        need_perf_clock()
        self.assertIsInstance(self.probe()["perf_error_ns"], int)

    def test_refused_perf_is_explained(self):
        report = self.probe(without_perf=True)
        self.assertIsNone(report["perf_error_ns"])
        self.assertIs(report["features"]["perf_clock"]["present"], False)
        self.assertIn("seccomp", report["features"]["perf_clock"]["why"])

    def test_a_filter_that_kills_is_survived_and_named(self):
        report = self.probe(without_perf="kill")
        self.assertIsNone(report["perf_error_ns"])
        for name in "perf_clock", "instructions":
            self.assertIs(report["features"][name]["present"], False)
            self.assertRegex(report["features"][name]["why"], "kills.*SystemCallFilter=")


main()
