"""What becomes of the child process. A script stands in for the command where that has to misbehave."""

import contextlib
import io
import os
import signal
import subprocess
import sys
from pathlib import Path
from unittest import mock

import whywait
from api_support import ApiTest
from support import HALO, WHYWAIT

INTERRUPTED = """
import os, sys, whywait
whywait._engine.command = lambda: "./command"
try:
    whywait.report("trace")
except KeyboardInterrupt:
    try:
        os.wait()
    except ChildProcessError:
        print("no child is left")
"""


class Child(ApiTest):
    def stand_in(self, script):
        path = self.directory / self.write("command", f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        self.patch(mock.patch("whywait._engine.command", return_value=path))
        return path

    def test_one_run_gives_every_format(self):
        self.stand_in(f'echo run >> runs; exec "{WHYWAIT}" "$@"')
        result = whywait.report(HALO)
        self.assertTrue(str(result) and result._repr_html_() and result.markdown and result.tables.findings["fix"])
        self.assertEqual(Path("runs").read_text(), "run\n")

    def test_remarks_reach_stderr(self):
        self.stand_in(f'printf "whywait: caf\\351\\n" >&2; exec "{WHYWAIT}" "$@"')
        with contextlib.redirect_stderr(io.StringIO()) as said:
            self.assertTrue(whywait.report(HALO).findings)
        self.assertEqual(said.getvalue(), "whywait: caf\\xe9\n")

    def test_progress_shows_while_it_works_and_is_no_part_of_an_error(self):
        os.mkfifo("seen")
        self.stand_in("echo whywait: exporting a >&2; read x < seen; echo whywait: a is broken >&2; exit 2")
        stderr = self.patch(mock.patch("sys.stderr"))
        stderr.flush.side_effect = lambda: Path("seen").write_text("\n")
        self.assertRaisesRegex(whywait.Error, r"\Aa is broken\Z", whywait.report, "a")
        self.assertEqual(stderr.write.call_args_list[0], mock.call("whywait: exporting a\n"))

    def test_an_unusual_end_is_an_error_that_names_it(self):
        for script, words in [
            ("echo '{'; echo last words >&2; kill -SEGV $$", r"report was ended by signal 11 \(Seg.*: last words"),
            ("kill -KILL $$", "signal 9 .* lack of memory"),
            ("echo no libc >&2; exit 127", "status 127 and no result: no libc"),
            ("exit 1", "status 1 and no result"),
        ]:
            self.stand_in(f"ulimit -c 0; {script}")
            self.assertRaisesRegex(whywait.Error, words, whywait.report, HALO)

    def test_a_command_that_cannot_start(self):
        self.stand_in("").chmod(0o644)
        self.assertRaisesRegex(whywait.Error, "cannot run .*command: Permission denied", whywait.report, HALO)

    def test_a_parent_that_ignores_its_children(self):
        self.addCleanup(signal.signal, signal.SIGCHLD, signal.signal(signal.SIGCHLD, signal.SIG_IGN))
        self.assertFalse(whywait.check(HALO, max_stall={"sm_capacity": 0, "host_sync": 0}))
        self.assertRaisesRegex(whywait.Error, "^[^:]*absent", whywait.report, "absent")

    def test_an_interrupt_lets_the_child_clean_up_and_ends_it(self):
        os.mkfifo("started")
        # It fills the pipe first, so Python is reading by the time that it says it has started.
        self.stand_in(
            "trap 'touch cleaned; exit' TERM; head -c 2000000 /dev/zero; echo > started; while :; do sleep 0.05; done"
        )
        with subprocess.Popen(
            [sys.executable, "-c", INTERRUPTED],
            stdout=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as python:
            Path("started").read_text()
            python.send_signal(signal.SIGINT)
            self.assertEqual(python.communicate()[0], b"no child is left\n")
        self.assertTrue(Path("cleaned").exists())
