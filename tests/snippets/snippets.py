"""The code that whywait prints: each piece that it can write, and the whole snippets of its reports on the samples."""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

BUILD = Path(os.environ["WHYWAIT_TEST_BUILD"])
RECORDINGS = Path(__file__).resolve().parents[1] / "recordings"


def output_of(*command):
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def pieces(dialect):
    return [piece for piece in output_of(BUILD / "tests" / "list_snippets") if piece["dialect"] == dialect]


@cache
def reported():
    def changes(trace):
        (process,) = output_of(BUILD / "bin" / "whywait", "report", trace, "--format", "json")["processes"]
        return [finding["change"] for finding in process["findings"]]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return sorted({change for found in pool.map(changes, RECORDINGS.glob("*.slow.sqlite")) for change in found})


def whole(dialect):
    def dialect_of(code):
        if code.startswith("#"):
            return "pytorch"
        if not code.startswith("//"):
            return "shell"
        return "driver" if re.search(r"\bcu[A-Z]", code) else "runtime"

    return [code for code in reported() if dialect_of(code) == dialect]
