"""Results as Python values, as files and in a notebook."""

import copy
import json
import pickle
import re
from html.parser import HTMLParser
from pathlib import Path

import whywait
from api_support import HOSTILE, RENAME, ApiTest, unpack_job
from support import HALO, HALO_FIXED, ROOT, flat

EVERYDAY_USE = """
import pickle, sys, typing, whywait
slow, fixed = sys.argv[1:]
result = pickle.loads(pickle.dumps(whywait.report(slow)))
finding = result.processes[0].findings[0]
typing.get_type_hints(whywait.check)
print(type(finding).__name__, finding.kind, result.tables.sites["kind"][0], "fix" in dir(finding),
      whywait.diff(result, fixed).tables.findings["state"][0], bool(whywait.check(slow, baseline=fixed)))
"""

IN_IPYTHON = """
import json, sys, whywait
from IPython.core.completer import provisionalcompleter
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance(user_ns={"result": whywait.report(sys.argv[1])})
shell.display_formatter.active_types = shell.display_formatter.format_types
shown = shell.display_formatter.format(shell.user_ns["result"])[0]
offered = []
for shell.Completer.use_jedi in (True, False):
    for typed in ("result.processes[0].findings[0].gain_l", "result.findings[0].gain_l", "result.tables.steady_str"):
        with provisionalcompleter():
            offered += [each.text.rpartition(".")[2] for each in shell.Completer.completions(typed, len(typed))]
print(json.dumps([shown, offered]))
"""


def results(slow=HALO, fixed=HALO_FIXED):
    return [whywait.report(slow), whywait.diff(slow, fixed), whywait.check(slow, baseline=fixed)]


class Values(ApiTest):
    def test_keys_are_attributes(self):
        process = whywait.report(HALO).processes[0]
        self.assertIs(process.verdict.bound, process["verdict"]["bound"])
        self.assertEqual(process.devices[0].operations.copy, process["devices"][0]["operations"]["copy"])
        self.assertRaisesRegex(AttributeError, "'Process' object has no attribute 'fndings'", lambda: process.fndings)

    def test_findings_are_listed_as_in_the_text(self):
        for trace in [HALO, unpack_job("halo_overlap", self.directory)]:
            result = whywait.report(trace)
            self.assertTrue(result.findings)
            for finding in result.findings:
                self.assertIn(finding.fix, flat(result.text))

    def test_completion_offers_keys_and_not_the_methods_of_dict(self):
        offered = {name for name in dir(whywait.report(HALO)) if not name.startswith("_")}
        keys = {"format", "notes", "job", "processes"}
        self.assertEqual(offered, keys | {"findings", "tables", "text", "json", "markdown", "html", "save"})

    def test_copies_are_equal_and_whole(self):
        for result in results():
            for twin in [copy.deepcopy(result), *(pickle.loads(pickle.dumps(result, way)) for way in (0, 5))]:
                self.assertEqual((type(twin), twin, bool(twin)), (type(result), result, bool(result)))
                self.assertEqual((str(twin), twin.html, twin.tables), (str(result), result.html, result.tables))
            self.assertEqual(json.loads(json.dumps(result)), result)
        self.assertEqual(whywait.report(HALO), whywait.report(HALO))
        self.assertNotEqual(whywait.report(HALO), whywait.report(HALO_FIXED))

    def test_every_python(self):
        for version in ["3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "3.14t", "3.15"]:
            with self.subTest(version):
                python = self.tool("WHYWAIT_TEST_PYTHONS", f"{version}/bin/python3")
                said = self.run_program([python, "-W", "error", "-c", EVERYDAY_USE, HALO, HALO_FIXED])
                self.assertEqual(said, ("Finding raise_priority raise_priority True gone False\n", ""))


class Files(ApiTest):
    def test_the_name_chooses_the_format(self):
        for result in results():
            for name, form in [("a.html", "html"), ("a.json", "json"), ("a.MD", "markdown"), ("a.txt", "text")]:
                result.save(f"~/{name}")
                self.assertEqual(Path(name).read_bytes(), getattr(result, form).encode())

    def test_data_is_not_overwritten(self):
        result = whywait.report(HALO)
        for name, content in [("trace.json", '{"traceEvents": []}'), ("b.json", '{"budget_format": 1}'), ("a.db", "")]:
            self.assertRaisesRegex(whywait.Error, name, result.save, self.write(name, content))
            self.assertEqual(Path(name).read_text(), content)


class Markup(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.words = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.words += data


class Notebooks(ApiTest):
    def test_the_page_is_in_a_sandbox_and_names_stay_text(self):
        shown = results(self.copy(HALO, "slow.sqlite", RENAME), self.copy(HALO_FIXED, "fixed.sqlite", RENAME))
        for result in shown:
            self.assertIn(HOSTILE[:20], result.text)
            markup = Markup(result._repr_html_())
            self.assertEqual([tag for tag, _ in markup.tags], ["iframe", "details", "summary", "pre"])
            frame = markup.tags[0][1]
            self.assertEqual((frame["sandbox"], frame["srcdoc"]), ("allow-scripts", result.html))
            self.assertTrue(markup.words.endswith(result.text))

    def test_ipython_shows_and_completes(self):
        python = self.tool("WHYWAIT_TEST_PANDAS", "bin/python3")
        shown, completions = json.loads(self.run_program([python, "-c", IN_IPYTHON, HALO])[0])
        result = whywait.report(HALO)
        self.assertEqual(shown, {"text/plain": str(result), "text/html": result._repr_html_()})
        self.assertEqual(completions, 2 * ["gain_low_ns", "gain_low_ns", "steady_streams"])

    def test_the_examples_of_the_manual_run(self):
        python = self.tool("WHYWAIT_TEST_PANDAS", "bin/python3")
        for name, trace in [("whywait-traces", HALO), ("before", HALO), ("after", HALO_FIXED)]:
            self.copy(trace, f"{name}/halo.sqlite")
        examples = re.findall(r"(?ms)^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text())
        script = "".join(example for example in examples if "record(" not in example)
        self.assertIn("raise_priority", self.run_program([python, "-c", script])[0])
