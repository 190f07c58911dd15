"""Runs the whywait command as a user would, in a directory of the test's own."""

import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WHYWAIT = Path(os.environ.get("WHYWAIT_TEST_BUILD", ROOT / "build")) / "bin" / "whywait"
# Real runs on an H100; its README says of what.
RECORDINGS = Path(__file__).resolve().parent / "recordings"
SAMPLES = ROOT / "tests" / "recordings"
SHARED = ROOT.parent / "shared" / "traces"
FAULTS = ROOT.parent / "shared" / "faults"
HALO = RECORDINGS / "halo-1.sqlite"
HALO_AGAIN = RECORDINGS / "halo-2.sqlite"
HALO_FIXED = RECORDINGS / "halo-fixed.sqlite"
HALO_MPI = RECORDINGS / "halo-mpi"
GPU_TABLES = ["kernels", "copies", "memsets"]

needs_faults = unittest.skipUnless(FAULTS.is_dir(), "../shared/faults is absent")


def flat(text):
    """Without the line breaks of wrapping."""
    return " ".join(text.split())


def fact(key, value):
    return f"INSERT OR REPLACE INTO process VALUES ('{key}', {value!r});"


def step_start(steps_before):
    return f"(SELECT start_ns FROM nvtx_ranges WHERE name = 'step' ORDER BY start_ns LIMIT 1 OFFSET {steps_before})"


def cut_off_at(moment):
    return "".join(f"DELETE FROM {table} WHERE start_ns >= {moment};" for table in [*GPU_TABLES, "calls", "ranges"])


def stopped_after(seconds):
    """Its last kernel never ends, and SIGTERM comes this long into its last call."""
    return fact("ending", "SIGTERM") + (
        "UPDATE kernels SET duration_ns = NULL WHERE start_ns = (SELECT max(start_ns) FROM kernels);"
        "DELETE FROM copies WHERE start_ns > (SELECT max(start_ns) FROM kernels);"
        f"UPDATE calls SET duration_ns = {seconds * 10**9} WHERE start_ns = (SELECT max(start_ns) FROM calls);"
    )


def later_run(name):
    return fact("run", name) + "UPDATE process SET value = value + 60000000000 WHERE key = 'origin_ns';"


class CommandTest(unittest.TestCase):
    def setUp(self):
        self.directory = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.directory)
        self.environment = {**os.environ, "LC_ALL": "C", "TERM": "xterm", "NO_COLOR": ""}
        self.environment["PATH"] = f"{WHYWAIT.parent}:{os.environ['PATH']}"
        self.environment["WHYWAIT_NSYS"] = os.devnull  # Whatever this machine has installed.

    def run_program(self, command, status=0):
        done = subprocess.run(
            list(map(str, command)), cwd=self.directory, env=self.environment, capture_output=True, timeout=200
        )
        out, err = done.stdout.decode(), done.stderr.decode(errors="replace")
        self.assertEqual(done.returncode, status, f"{command}\n{out}{err}")
        return out, err

    def whywait(self, *arguments, status=0):
        out, err = self.run_program([WHYWAIT, *arguments], status)
        self.assertEqual(err, "")
        return out

    def json(self, *arguments, status=0):
        return json.loads(self.whywait(*arguments, "--format", "json", status=status), parse_constant=self.fail)

    def assert_refused(self, arguments, *words):
        out, err = self.run_program([WHYWAIT, *arguments], status=2)
        self.assertEqual(out, "")
        for word in words:
            self.assertIn(word, err)

    def copy(self, source, name, sql=""):
        """A copy of a recording, changed by some SQL. Gives its name."""
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, path)
        if sql:
            with closing(sqlite3.connect(path)) as database:
                database.executescript(sql)
        return name

    def write(self, name, content):
        (self.directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def assert_fits_a_terminal(self, text):
        for line in text.splitlines():
            self.assertLessEqual(len(line), 80, line)
