"""usage: imports.py SHARED. What the library cannot do, since it does not even link to it."""

import re
import subprocess
import sys
import unittest

SYMBOLS = subprocess.run(["readelf", "--wide", "--syms", sys.argv[1]], check=True,
                         capture_output=True, text=True).stdout
IMPORTS = set(re.findall(r" UND (\w+)", SYMBOLS))
FORBIDDEN = {
    "ends the process": r"abort|_?exit|_Exit|__assert_fail|raise|kill",
    "starts something": r"pthread_create|v?fork|clone|posix_spawn|system|popen|timer_create",
    "handles signals": r"signal|sigaction|sigaltstack",
    "writes output": r"(__)?v?[fd]?printf(_chk)?|f?puts|f?write|perror|syslog",
    "is a cancellation point": r"(open|openat|fopen)(64)?|read|close|(clock_)?nanosleep|usleep",
    "may allocate thread-local storage": r"_*tls_get_addr",
}


class Imports(unittest.TestCase):
    def test_none_is_forbidden(self):
        self.assertIn("malloc", IMPORTS)
        for harm, pattern in FORBIDDEN.items():
            with self.subTest(harm):
                self.assertEqual([name for name in IMPORTS if re.fullmatch(pattern, name)], [])

    def test_there_is_no_thread_local_storage(self):
        self.assertNotIn(" TLS ", SYMBOLS)


unittest.main(argv=sys.argv[:1], verbosity=2)
