"""The manual pages: complete, and clean to render."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from support import TIMECORR, Case, main, skip_for_want_of, timecorr

BUILD = Path(os.environ["BUILD"])
API_PAGES = sorted(BUILD.glob("docs/man/*.3"))
TOOL_PAGE = BUILD / "docs/man/timecorr.1"


def exported_functions():
    symbols = subprocess.check_output(["nm", "-D", os.environ["LIBRARY"]], text=True)
    return set(re.findall(r" [Ti] (timecorr_\w+)", symbols))


def words(text):
    return re.findall(r"\w+", text)


class Man(Case):
    def render(self, page):
        if not shutil.which("groff"):
            skip_for_want_of("groff", "groff is not installed")
        result = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=78n", page],
                                capture_output=True, text=True, check=True)
        self.assertEqual(result.stderr, "")
        self.assertEqual([line for line in result.stdout.splitlines() if len(line) > 80], [])
        return result.stdout

    def test_every_exported_function_has_a_prototype_and_a_link(self):
        functions = exported_functions()
        self.assertIn("timecorr_convert", functions)
        plan = json.loads((BUILD / "meson-info/intro-installed.json").read_text())
        self.assertEqual({Path(path).name for path in plan.values() if "/man3/" in path},
                         {f"{name}.3" for name in functions | {"timecorr"}})
        text = "".join(map(self.render, API_PAGES))
        self.assertEqual(set(re.findall(r"(?m)^ {7}\w[\w *]*\b(timecorr_\w+)\((?!\))", text)),
                         functions)

    def test_every_comment_of_the_header_is_on_the_page(self):
        text = " ".join(words("".join(map(self.render, API_PAGES)))).lower()
        # A plain comment on a preprocessor condition explains the header's own workings.
        header = re.sub(r"(?m)^/\* .*\*/\n(?=#if)", "", Path(os.environ["HEADER"]).read_text())
        # So do the remarks on each system's numbers for errors.
        header = re.sub(r"(?m)^#define TIMECORR_E\w+ \d+ /.*", "", header)
        comments = re.findall(r"(?s)/\*.*?\*/", re.sub(r"/\* part: .*|(?<=/\*\*) # \w+:", "", header))
        self.assertGreater(len(comments), 30)
        # The first line is the page's summary.
        comments[0] = comments[0].split("\n", 2)[2]
        for paragraph in (part for comment in comments for part in comment.split("\n *\n")):
            wanted = " ".join(words(paragraph)).lower().removeprefix("errors ")
            self.assertTrue(wanted in text, paragraph)

    def test_each_comment_has_its_description_then_its_result_then_its_errors(self):
        for comment in re.findall(r"(?s)/\*\*\n(.*?)\*/", Path(os.environ["HEADER"]).read_text()):
            order = [2 if part.startswith(" * Errors") else
                     1 if re.match(r" \* (It returns|They return)", part) else 0
                     for part in comment.split("\n *\n")]
            self.assertEqual(order, [0] + sorted(order[1:]), comment)

    def test_each_page_has_its_sections_and_cites_only_what_is_installed(self):
        self.assertGreater(len(API_PAGES), 5)
        for page in API_PAGES:
            text = self.render(page)
            for section in "RETURN VALUE", "ERRORS", "EXAMPLES":
                self.assertIn(f"\n{section}\n", text)
            self.assertNotRegex(text, r"docs/|\.md\b")

    def test_every_option_and_json_member_is_on_the_page(self):
        if not TIMECORR:
            self.skipTest("the command is not built")
        text = self.render(TOOL_PAGE)
        names = set(json.loads(timecorr("probe", "--json").stdout))
        for command in [], ["probe"], ["record"], ["convert"], ["show"], ["answer"]:
            names.update(re.findall(r"--[a-z]+", timecorr(*command, "--help").stdout.decode()))
        self.assertIn("--column", names)
        self.assertEqual(names - set(re.findall(r"[-\w]+", text)), set())


main()
