"""Runs programs under the real recorder and reads what it wrote. CMake sets the WHYWAIT_TEST_* variables."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["WHYWAIT_TEST_BUILD"])
LIBRARY = BUILD / "lib" / "libwhywait.so"
WHYWAIT = BUILD / "bin" / "whywait"
STANDIN = BUILD / "tests" / "standin"
PROGRAM = STANDIN / "standin_program"
SANITIZED = bool(os.environ.get("WHYWAIT_TEST_SANITIZE"))

DROP, UNTIMED, SILENT, UNREADABLE, HANG, REFUSE, STUCK_FLUSH = range(1, 8)

PRELOADED = {"LD_PRELOAD": LIBRARY}
INJECTED = {"CUDA_INJECTION64_PATH": LIBRARY, "NVTX_INJECTION64_PATH": LIBRARY}

unsanitized = unittest.skipIf(SANITIZED, "needs a recorder built without sanitizers")
needs_whywait = unittest.skipUnless(WHYWAIT.exists(), "whywait is not built")


class Trace:
    """Read from a copy, since an ordinary SQLite client folds a leftover log into the file."""

    def __init__(self, path):
        self.path = path
        with tempfile.TemporaryDirectory() as directory:
            for suffix in ("", "-wal"):
                if os.path.exists(f"{path}{suffix}"):
                    shutil.copy(f"{path}{suffix}", f"{directory}/copy{suffix}")
            self.database = sqlite3.connect(f"{directory}/copy")
            self.process = dict(self.rows("SELECT * FROM process"))

    def __del__(self):
        self.database.close()

    def rows(self, query):
        return self.database.execute(query).fetchall()

    def column(self, query):
        return [row[0] for row in self.rows(query)]

    def count(self, source):
        return self.column(f"SELECT count(*) FROM {source}")[0]

    def kernels(self):
        return dict(self.rows("SELECT name, count(*) FROM operations WHERE kind = 'kernel' GROUP BY 1"))

    def notices(self):
        return self.column("SELECT code FROM notices")

    def losses(self):
        return dict(self.rows("SELECT reason, sum(records) FROM losses GROUP BY 1"))

    def complete(self):
        return self.process["state"] == "finished" and not self.count("notices WHERE incomplete")


class RecorderTest(unittest.TestCase):
    program = PROGRAM
    machine = {"LD_LIBRARY_PATH": STANDIN, "PATH": os.environ["PATH"]}

    def setUp(self):
        self.directory = Path(tempfile.mkdtemp(prefix="whywait test?#%"))
        self.addCleanup(shutil.rmtree, self.directory)
        self.output = self.directory / "whywait-traces"

    def start(self, command, how=None, **variables):
        """A string is the steps of the test program, and a list is a whole command."""
        if isinstance(command, str):
            command = [self.program, *command.split()]
        if how is None:
            how = INJECTED if SANITIZED else PRELOADED
        if SANITIZED:
            variables["TSAN_OPTIONS"] = "atexit_sleep_ms=0 halt_on_error=1"
        environment = {**self.machine, "XDG_CACHE_HOME": self.directory, **how, **variables}
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            [str(word) for word in command], env={name: str(value) for name, value in environment.items()},
            cwd=self.directory, stdin=pipe, stdout=pipe, stderr=pipe, text=True, errors="replace",
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def finish(self, process, status=0):
        process.out, process.err = process.communicate(timeout=120)
        self.assertEqual(process.returncode, status, process.err)
        return process

    def run_program(self, command, status=0, how=None, **variables):
        return self.finish(self.start(command, how, **variables), status)

    def whywait(self, *arguments, status=0, **variables):
        return self.run_program([WHYWAIT, *arguments], status, how={}, **variables)

    def traces(self):
        return [Trace(path) for path in sorted(self.output.glob("*.sqlite"))]

    def trace(self):
        (only,) = self.traces()
        return only

    def record(self, command, status=0, how=None, **variables):
        """For a run in which nothing goes wrong."""
        self.clear()
        self.assertEqual(self.run_program(command, status, how, **variables).err, "")
        return self.whole_trace()

    def whole_trace(self):
        trace = self.trace()
        self.assertEqual((trace.complete(), trace.losses()), (True, {}), trace.rows("SELECT * FROM notices"))
        self.assertEqual(list(self.output.iterdir()), [trace.path])
        return trace

    def clear(self):
        shutil.rmtree(self.output, ignore_errors=True)

    def expect_line(self, process, line):
        self.assertEqual(process.stdout.readline(), line + "\n")

    def send_line(self, process, line=""):
        process.stdin.write(line + "\n")
        process.stdin.flush()

    def wait_for_trace(self, condition):
        """A copy taken in the middle of a commit may be unreadable."""
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline:
            try:
                if any(condition(trace) for trace in self.traces()):
                    return
            except sqlite3.DatabaseError:
                pass
            time.sleep(0.05)
        self.fail("the trace never reached the expected state")

    def assert_one_line(self, text, *parts):
        self.assertRegex(text, r"\Awhywait: [^\n]*\n\Z")
        for part in parts:
            self.assertIn(part, text)
