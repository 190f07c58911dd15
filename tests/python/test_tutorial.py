"""docs/tutorial.md, followed on its recordings."""

import doctest
import os
import sqlite3
from contextlib import closing

import tutorial
import whywait
from api_support import ApiTest
from support import SAMPLES
from test_manual import is_quoted_from, quotes

UPLOADS = """SELECT DISTINCT line FROM operations JOIN api_calls USING (correlation) JOIN source_lines USING (stack)
             WHERE bytes > 5e7 AND file LIKE '%/train.py'"""


class Tutorial(ApiTest):
    def setUp(self):
        super().setUp()
        self.environment["LC_ALL"] = os.environ["LC_ALL"] = "C.UTF-8"
        self.run_program(["tar", "-xf", SAMPLES / "tutorial.tar.xz"])

    def test_its_output_is_what_the_commands_and_python_give(self):
        commands = list(quotes(tutorial.PAGE))
        self.assertEqual({arguments[0] for arguments, _ in commands}, {"report", "diff", "check"})
        for arguments, quoted in commands:
            output = self.whywait(*arguments, status=int(quoted[-1].startswith("Failed")))
            self.assertTrue(is_quoted_from(quoted, output), f"{arguments} now prints:\n{output}")
        (session,) = (block for language, block in tutorial.BLOCKS if language == "pycon")
        results = doctest.DocTestRunner(verbose=False).run(doctest.DocTestParser().get_doctest(session, {}, "tutorial", None, 0))
        self.assertEqual((results.failed, results.attempted > 0), (0, True))

    def test_explain_follows_a_finding_back_into_the_last_iterations_copy(self):
        self.assertIn("Finding 1 of the report", whywait.explain("slow", whywait.report("slow").findings[0]))

    def test_its_changes_give_the_programs_that_were_recorded(self):
        (shown,) = (block for language, block in tutorial.BLOCKS if language == "python")
        self.assertIn(shown, tutorial.PROGRAM)
        uploads = {}
        for arguments, program in tutorial.runs():
            compile(program, "train.py", "exec")
            name = arguments[arguments.index("-o") + 1]
            (trace,) = (self.directory / name).iterdir()
            with closing(sqlite3.connect(trace)) as database:
                uploads[name] = [program.splitlines()[line - 1].strip() for (line,) in database.execute(UPLOADS)]
        self.assertEqual(uploads, {"slow": ["images = batch.cuda()"], "pinned": ["images = batch.cuda(non_blocking=True)"],
                                   "overlapped": ["images = inputs[turn % 2].copy_(batch, non_blocking=True)"]})
