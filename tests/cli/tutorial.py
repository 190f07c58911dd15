"""The steps of docs/tutorial.md that a test can follow."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```$", PAGE, re.M | re.S)
PROGRAM = (ROOT / "samples/tutorial/train.py").read_text()


def runs():
    """The arguments of each `whywait run`, and train.py as the diffs before it leave it."""
    program = PROGRAM
    for language, block in BLOCKS:
        if language == "diff":
            before, after = ("".join(re.findall(rf"^[ {sign}](.*\n)", block, re.M)) for sign in "-+")
            assert program.count(before) == 1, f"train.py does not have this once:\n{before}"
            program = program.replace(before, after)
        elif language == "sh" and block.startswith("whywait run "):
            yield shlex.split(block)[1:], program
