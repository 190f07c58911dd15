"""The functions give what the command gives."""

import contextlib
import inspect
import io
import json
import os
import re
import shutil
import typing
from pathlib import Path

import whywait
from api_support import ApiTest
from support import HALO, HALO_AGAIN, HALO_FIXED, HALO_MPI, RECORDINGS, later_run

TORCH_CLEAN = RECORDINGS / "torch-clean-1.sqlite"
TORCH_ITEM = RECORDINGS / "torch-item.sqlite"


class SameAsTheCommand(ApiTest):
    def assert_same(self, result, *arguments, status=0):
        for form in ["text", "json", "markdown", "html"]:
            self.assertEqual(getattr(result, form), self.whywait(*arguments, "--format", form, status=status), form)
        self.assertEqual(result, json.loads(result.json))
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            print(result)
        self.assertEqual(printed.getvalue(), result.text)

    def test_report(self):
        self.assert_same(whywait.report(HALO), "report", HALO)
        self.assert_same(whywait.report(HALO_MPI), "report", HALO_MPI)

    def test_one_rank_is_saved_as_lacking_the_others_but_not_shown_so(self):
        result = whywait.report(HALO_MPI, rank=0)
        self.assert_same(result, "report", HALO_MPI, "--rank", 0)
        self.assertEqual(result.job.missing_ranks, [1])
        self.assertNotIn("missing", result.text)

    def test_options(self):
        result = whywait.report(HALO, range="step", communication=["interior", "x"], source="pkg", workers=1)
        flags = ["--range", "step", "--communication", "interior", "--communication", "x", "--source", "pkg"]
        self.assert_same(result, "report", HALO, *flags)
        self.assertEqual(result.processes[0].range, "step")
        self.assertIn("interior", result.processes[0].communication[0].name)

    def test_diff(self):
        result = whywait.diff(HALO, HALO_FIXED, noise=0.03)
        self.assert_same(result, "diff", HALO, HALO_FIXED, "--noise", "3%")
        self.assertEqual(result.time.change, "faster")
        self.assertEqual(result.findings.gone[0].before.kind, "raise_priority")

    def test_a_broken_budget_is_a_false_result(self):
        result = whywait.check(HALO, baseline=HALO_FIXED)
        self.assert_same(result, "check", HALO, "--baseline", HALO_FIXED, status=1)
        self.assertIs(result.passed, False)
        self.assertFalse(result)
        self.assertTrue(whywait.check(HALO_FIXED, baseline=HALO))

    def test_limits_are_numbers_or_words(self):
        result = whywait.check(TORCH_ITEM, max_stall={"host_sync": 1e-5, "allocation": "20us"})
        self.assert_same(
            result, "check", TORCH_ITEM, "--max-stall", "host_sync=0.001%", "--max-stall", "allocation=20us", status=1
        )

    def test_explain(self):
        what = whywait.report(HALO).findings[0].explain
        self.assertEqual(whywait.explain(HALO, what), self.whywait("explain", HALO, what))
        self.assertEqual(repr(whywait.explain(HALO)) + "\n", self.whywait("explain", HALO))

    def test_every_flag_is_a_keyword(self):
        for name in ["report", "diff", "check", "explain"]:
            options = self.whywait(name, "--help").partition("Options:")[2]
            flags = set(re.findall(r"(?m)^  (?:-\w,)?--([\w-]+)", options)) - {"help", "format", "output", "shard"}
            parameters = inspect.signature(getattr(whywait, name)).parameters.values()
            self.assertEqual({p.name.replace("_", "-") for p in parameters if p.kind is p.KEYWORD_ONLY}, flags)

    def test_the_options_to_pass_on_are_those_of_report(self):
        hints = typing.get_type_hints(whywait.report)
        keywords = {key: hints[key] for key in whywait.report.__kwdefaults__}
        self.assertEqual(typing.get_type_hints(whywait.ReportOptions), keywords)

    def test_errors_have_its_message(self):
        for call, arguments in [
            (lambda: whywait.report("absent"), ["report", "absent"]),
            (lambda: whywait.report([]), ["report"]),
            (lambda: whywait.report(HALO, range="absent"), ["report", HALO, "--range", "absent"]),
            (lambda: whywait.report(HALO, phase=0), ["report", HALO, "--phase", 0]),
            (lambda: whywait.report(HALO, range="a", phase=1), ["report", HALO, "--range", "a", "--phase", 1]),
            (lambda: whywait.diff(HALO, HALO, noise=1.5), ["diff", HALO, HALO, "--noise", "1.5"]),
            (lambda: whywait.check(HALO), ["check", HALO]),
            (lambda: whywait.check(HALO, baseline=""), ["check", HALO, "--baseline", ""]),
            (lambda: whywait.check(HALO, max_stall={"x": 0}), ["check", HALO, "--max-stall", "x=0"]),
            (lambda: whywait.explain(HALO, "-absent"), ["explain", "--", HALO, "-absent"]),
        ]:
            with self.subTest(arguments), self.assertRaises(whywait.Error) as caught:
                call()
            said = self.run_program(["whywait", *arguments], status=2)[1]
            self.assertEqual(f"whywait: {caught.exception}", said.splitlines()[0])


class Budgets(ApiTest):
    def test_init_writes_what_the_command_writes(self):
        self.assertIn("Wrote whywait-budgets.json", str(whywait.check(TORCH_CLEAN, init=True)))
        self.whywait("check", "--init", TORCH_CLEAN, "--budgets", "theirs.json")
        self.assertEqual(Path("whywait-budgets.json").read_text(), Path("theirs.json").read_text())
        self.assertTrue(whywait.check(TORCH_CLEAN))
        self.assertFalse(whywait.check(TORCH_ITEM, budgets=Path("~/theirs.json")))

    def test_init_replaces_a_file_only_by_force(self):
        self.write("whywait-budgets.json", "mine")
        self.assertRaisesRegex(whywait.Error, "exists", whywait.check, HALO, init=True)
        self.assertEqual(Path("whywait-budgets.json").read_text(), "mine")
        whywait.check(HALO, init=True, force=True)
        self.assertTrue(whywait.check(HALO))

    def test_the_command_takes_no_other_format_with_init(self):
        self.assert_refused(["check", "--init", HALO, "--format", "json"], "--init excludes --format")
        self.assertEqual(os.listdir(), [])


class Inputs(ApiTest):
    def test_any_name(self):
        fix = whywait.report(HALO).findings[0].fix
        for name in ["-x.sqlite", "--help", "--", "++", "diff", "[a,b]", "a b'$c", os.fsdecode(b"caf\xe9")]:
            with self.subTest(name):
                self.copy(HALO, name)
                self.assertEqual(whywait.report(name).findings[0].fix, fix)
        for path in [b"caf\xe9", Path("-x.sqlite"), "~/diff"]:
            self.assertEqual(whywait.report(path).findings[0].fix, fix)
        self.assertFalse(whywait.diff("--help", "-x.sqlite").changed)
        self.assertTrue(whywait.check("--", baseline="--help"))

    def test_any_range(self):
        for name in ["--format", "[a,b]", "a=b"]:
            trace = self.copy(HALO, "named.sqlite", f"UPDATE strings SET text = '{name}' WHERE text = 'step'")
            self.assertEqual(whywait.report(trace, range=name).processes[0].range, name)

    def test_several_paths(self):
        ranks = sorted(HALO_MPI.glob("rank*"))
        result = whywait.report(*ranks)
        self.assertEqual([process.rank for process in result.processes], [0, 1])
        self.assertEqual(whywait.report(ranks), result)
        self.assertEqual(whywait.report(HALO_MPI.glob("rank*")), result)

    def test_what_is_no_path(self):
        for wrong in [None, 3, [HALO, None], whywait.diff(HALO, HALO)]:
            self.assertRaisesRegex(TypeError, "expected a path", whywait.report, wrong)

    def test_an_error_about_a_result_names_no_temporary_file(self):
        with self.assertRaises(whywait.Error) as raised:
            whywait.explain(whywait.report(HALO))
        self.assertRegex(str(raised.exception), "^the Report is a saved result")

    def test_a_result_outlives_its_trace_and_stands_for_it(self):
        self.copy(HALO, "traces/a.sqlite")
        page = self.whywait("report", "traces", "--format", "html")
        before = whywait.report("traces")
        self.copy(HALO_FIXED, "traces/b.sqlite", later_run("second"))
        after = whywait.report("traces")
        shutil.rmtree("traces")
        os.chdir("/")
        self.assertEqual(before.html, page)
        self.assertIn(before.findings[0].fix, str(before))
        self.assertEqual(whywait.diff(before, after).time, whywait.diff(HALO, HALO_FIXED).time)
        self.assertTrue(whywait.check(HALO_AGAIN, baseline=before))
        self.assertFalse(whywait.check(before, baseline=after))

    def test_a_saved_result_has_a_page_without_a_timeline(self):
        result = whywait.report(HALO)
        result.save("saved.json")
        saved = whywait.report("saved.json")
        self.assertEqual(saved.findings, result.findings)
        self.assertEqual(saved.text, self.whywait("report", "saved.json"))
        self.assertIn(result.findings[0].fix, saved.html)
        self.assertNotIn('id="drawing-0"', saved.html)

    def test_keys_that_an_old_result_lacks_are_none(self):
        old = whywait.report(RECORDINGS / "default-stream.format-1.json")
        self.assertNotIn("host_time", old.processes[0])
        self.assertIsNone(old.processes[0].host_time)
        self.assertEqual(old.tables.host_time["exposed_ns"], [])
        self.assertEqual(old.tables.findings["fix"], [finding.fix for finding in old.processes[0].findings])
