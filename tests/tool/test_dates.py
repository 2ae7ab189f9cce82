"""timecorr convert: dates as applications log them, and their zones."""

import datetime
import os
import random
import sys
import zoneinfo

from support import AHEAD, WALL, MadeUp, made_up_timeline, main

SEED = int(os.environ.get("TEST_SEED", "1"), 0)
CLOCKS = "--from realtime --to monotonic"
# Berlin's clocks showed 02:30 on 25 October 2026 at these two times.
TWICE = [1792888200, 1792891800]


class Dates(MadeUp):
    def test_forms(self):
        for zone, before, date, after in [
            ("Europe/Berlin", "", "2026-01-31 13:00:00,250", " INFO a, b"),
            ("Europe/Berlin", "", "2026-01-31 13:00:00,250", ":INFO:a"),
            ("Europe/Berlin", "", "2026-01-31 13:00:00,250", "\tINFO\ta"),
            ("Europe/Berlin", "", "2026-01-31 13:00:00,250", ""),
            ("Europe/Berlin", "[", "2026-01-31 13:00:00,250", "] a"),
            ("Europe/Berlin", "", "2026-01-31 13:00:00.250 CET", " [7] LOG: a"),
            ("Europe/Berlin", "", "2026-01-31 12:00:00.250 UTC", " a"),
            ("Europe/Berlin", "", "2026-01-31 14:00:00.250 +0200", " a"),
            ("Europe/Berlin", "", "2026-01-31 13:00:00.250", " -12 degrees"),
            ("Europe/Berlin", "id,time\n7,", "2026-01-31 13:00:00.250", ""),
            ("America/Sao_Paulo", "", "2026-01-31 09:00:00.250 -03", " a"),
            ("UTC", "", "2026-01-31T12:00:00.250", " a"),
            ("+05:30", "", "2026-01-31 17:30:00.250", " a"),
            ("-08", "", "2026-01-31 04:00:00.250", " a"),
            ("CET-1CEST,M3.5.0,M10.5.0/3", "", "2026-01-31 13:00:00.250", " a"),
        ]:
            with self.subTest(zone=zone, text=before + date + after):
                self.assertEqual(self.converted(f"--zone {zone}", before + date + after, CLOCKS),
                                 f"{before}1767250000000{after}")

    def test_a_comma_that_may_start_a_column(self):
        text = "2026-01-31 12:00:00,250,INFO\n"
        self.assert_fails(self.convert("--zone UTC", text, CLOCKS), 1, "--separator space",
                          "--separator comma")
        for options, heading, expected in [("--format log", "", "1767250000000,INFO\n"),
                                           ("--separator space", "", "1767250000000,INFO\n"),
                                           ("--separator comma", "", "1767000000000,250,INFO\n"),
                                           ("", "time,n,level\n", "1767000000000,250,INFO\n")]:
            self.assertEqual(self.converted(f"--zone UTC {options}", heading + text, CLOCKS),
                             heading + expected)
        self.assertEqual(self.converted("--zone UTC", "t,a\n2026-01-31 12:00:00,404.5", CLOCKS),
                         "t,a\n1767000000000,404.5")

    def test_a_banners_comma_makes_no_table_of_a_log(self):
        for message in " INFO a", ":INFO:a", "|INFO|a":
            text = f"Hello, world\n2026-01-31 12:00:00,404{message}"
            self.assert_fails(self.convert("--zone UTC", text, CLOCKS), 1, "line 2",
                              "--separator space", "--separator comma")
            self.assertEqual(self.converted("--zone UTC --separator space", text, CLOCKS),
                             f"Hello, world\n1767404000000{message}")

    def test_zones_agree_with_pythons(self):
        moments = random.Random(SEED)
        for name in "Europe/Berlin", "America/St_Johns", "Australia/Lord_Howe", "Pacific/Apia":
            dates = [datetime.datetime.fromtimestamp(moments.randrange(10**9, 2 * 10**9),
                                                     zoneinfo.ZoneInfo(name)) for _ in range(5000)]
            dates = [date for date in dates
                     if date.utcoffset() == date.replace(fold=1 - date.fold).utcoffset()]
            text = "".join(f"{date:%F %T} \n" for date in dates)
            self.assertTrue(
                self.converted(f"--zone {name}", text, "--from realtime --to realtime").split() ==
                [f"{date.timestamp():.0f}000000000" for date in dates], name)

    def test_the_timeline_settles_an_hour_that_happened_twice(self):
        options, text = "--zone Europe/Berlin --to realtime", "2026-10-25 02:30:00 a"
        self.assert_fails(self.convert(options, text, CLOCKS), 1, "line 1", "twice", "--zone +")
        for second, name in zip(TWICE, ["CEST", "CET"]):
            self.assertEqual(self.converted(options, text.replace(" a", f" {name} a"), CLOCKS),
                             f"{second}000000000 a")
        for second in TWICE:
            later = second * 10**9 - WALL - 1767 * 10**9
            ahead = AHEAD | {clock: AHEAD[clock] + later for clock in ("realtime", "tai")}
            self.timeline.write_bytes(made_up_timeline(ahead=ahead))
            self.assertEqual(self.converted(options, text, CLOCKS), f"{second}000000000 a")

    def test_an_hour_that_never_happened(self):
        self.assert_fails(self.convert("--zone Europe/Berlin", "2026-03-29 02:30:00 a", CLOCKS), 1,
                          "line 1", "never had")

    def test_the_zone_is_never_guessed(self):
        self.assert_fails(self.convert("", "2026-01-31 12:00:00,250 a", CLOCKS,
                                       env=os.environ | {"TZ": "UTC"}), 1, "line 1", "--zone")
        for zone in "Europe/Berlim", "Europe", "UTC+1", "zone.tab", "+25:00":
            self.assert_fails(self.convert(f"--zone {zone}", "", CLOCKS), 2, f"'{zone}'")

    def test_a_date_outside_the_recording_points_to_its_zone(self):
        text = "2026-01-31 12:00:00.250 a"
        self.assert_fails(self.convert("--zone +01:00", text, CLOCKS), 1, "line 1", "--zone")
        self.assertRegex(self.convert("--zone -01:00", text, CLOCKS).stderr, b"outside.*--zone")

    def test_pythons_own_log(self):
        program = ("import logging, time; logging.basicConfig(format='%(asctime)s %(message)s'); "
                   "a = time.monotonic_ns(); logging.error('a'); print(a, time.monotonic_ns())")
        result = self.record(sys.executable, "-c", program, without_perf=True,
                             env=os.environ | {"TZ": "Asia/Kolkata"})
        before, after = map(int, self.output(result).split())
        log = result.stderr.splitlines()[-1]
        ns = int(self.converted("--zone Asia/Kolkata", log, CLOCKS).split()[0])
        # The log cuts its stamps off at the millisecond.
        self.assertTrue(before - 1001000 <= ns <= after, (before, ns, after))


print(f"TEST_SEED={SEED}")
main()
