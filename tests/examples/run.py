"""examples/run, in a copy of the tree whose path has spaces, called from another folder."""

import os
import shutil

from support import ROOT, Case, main, trace_events

# A test installs nothing: without apt-get the script only names the packages. It must not need the
# others.
HIDDEN = {"apt-get", "cmake", "make", "pkg-config", "pkgconf"}
NOBODY = 65534
AS_USER = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}


class Run(Case):
    def setUp(self):
        super().setUp()
        self.tree = self.folder / "a checkout"
        shutil.copytree(ROOT, self.tree, ignore=shutil.ignore_patterns("build*", ".git"))
        self.script = self.tree / "examples/run"
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()
        tools = self.folder / "bin"
        tools.mkdir()
        for folder in os.environ["PATH"].split(":"):
            for name in os.listdir(folder) if os.path.isdir(folder) else []:
                tool = os.path.join(folder, name)
                usable = not AS_USER or os.path.realpath(tool).startswith(("/usr/", "/etc/"))
                if usable and name not in HIDDEN and not os.path.lexists(tools / name):
                    (tools / name).symlink_to(tool)
        self.options = {"env": {"PATH": str(tools), "TMPDIR": str(self.temporary)}, **AS_USER}
        for folder in self.folder, self.temporary:
            folder.chmod(0o777)

    def test_builds_once_and_takes_a_relative_file(self):
        self.tree.chmod(0o777)
        first = self.run_program(self.script, **self.options)
        self.assertIn(b"Building in", first.stderr)
        self.assertIn(b"include/timecorr.h", first.stdout)
        self.assertTrue(trace_events((self.folder / "trace.json").read_bytes(), "X"))

        self.write("-my wörds", b"to be or not to be")
        (self.folder / "link").symlink_to(self.script)
        second = self.run_program("./link", "--", "-my wörds", **self.options)
        self.assertNotIn(b"Building in", second.stderr)
        self.assertIn(b"Words: 6, distinct: 4", second.stdout)

    def test_a_read_only_checkout(self):
        self.tree.chmod(0o555)
        done = self.run_program(self.script, self.write("text", b"one two"), **self.options)
        self.assertIn(b"Words: 2", done.stdout)
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_bad_arguments_are_refused_before_the_build(self):
        self.tree.chmod(0o777)
        self.write("secret", b"").chmod(0)
        for name, cause in {"missing": "No such file", "secret": "Permission denied",
                            "tmp": "Is a directory"}.items():
            self.fails(f"cannot read {name}: {cause}", self.script, name, **self.options)
        for arguments in ["one", "two"], ["--what"], [""]:
            self.fails("usage:", self.script, *arguments, status=2, **self.options)
        self.assertIn(b"usage:", self.run_program(self.script, "--help", **self.options).stdout)
        self.assertFalse((self.tree / "build-examples").exists())


main()
