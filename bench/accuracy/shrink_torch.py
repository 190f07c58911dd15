#!/usr/bin/env python3
"""Makes the fixtures in tests/recordings/pytorch from what record_torch.py recorded: a small, anonymous part of it."""

import argparse
import json
import lzma
import re
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from decimal import Decimal
from pathlib import Path

from anonymize import anonymize
from manifest import RECORDINGS, ROOT, load_cases

KEPT_STEPS = 3  # Of each program.
MOST_EVENTS = 8000  # In a profile that is kept.
USED_ARGUMENTS = "correlation,device,context,stream,registers per thread,shared memory,grid,block,bytes".split(",")


def cut_trace(trace: Path, programs: set[str]) -> None:
    """Leaves a few evenly spread steps of each program, without buffers."""
    with closing(sqlite3.connect(trace, isolation_level=None)) as db:
        db.execute("CREATE TEMP TABLE kept (first_ns, last_ns)")
        for name in programs:
            query = "SELECT start_ns, start_ns + duration_ns FROM ranges JOIN strings ON id = name WHERE text = ?"
            steps = sorted(db.execute(query, (name,)))
            picked = [steps[(2 * part + 1) * len(steps) // (2 * KEPT_STEPS)] for part in range(KEPT_STEPS)]
            db.executemany("INSERT INTO kept VALUES (?, ?)", picked)
        tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        for table in ("calls", "ranges", "overheads"):
            around = "SELECT 1 FROM kept WHERE start_ns BETWEEN first_ns AND last_ns"
            db.execute(f"DELETE FROM {table} WHERE NOT EXISTS ({around})")
        for table in ("kernels", "copies", "memsets", "syncs", "event_records"):
            db.execute(f"DELETE FROM {table} WHERE correlation NOT IN (SELECT correlation FROM calls)")
        for table in tables & {"allocations", "address_lists", "scalar_lists", "samples", "children"}:
            db.execute(f"DELETE FROM {table}")
        db.execute("UPDATE calls SET addresses = NULL, scalars = NULL")
        db.execute("UPDATE process SET value = 0 WHERE key = 'buffers'")
        db.execute("DELETE FROM stack_frames WHERE stack NOT IN (SELECT stack FROM calls WHERE stack IS NOT NULL)")


def bare_profile(trace: Path) -> bytes | None:
    """Only what whywait reads, with no addresses and with times that start near zero."""
    profile = json.loads(trace.read_text(encoding="utf-8"), parse_float=Decimal)
    events = [event for event in profile["traceEvents"] if event["ph"] == "X" and event["cat"] != "Trace"]
    if len(events) > MOST_EVENTS:
        return None
    first = min(event["ts"] for event in events) - 1
    for event in events:
        event["ts"] -= first
        event["name"] = re.sub(r" at 0x\w+", " at 0x0", event["name"])
        event["args"] = {key: value for key, value in event.get("args", {}).items() if key in USED_ARGUMENTS}
    return json.dumps({"deviceProperties": profile["deviceProperties"], "traceEvents": events}, default=float).encode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path)
    parser.add_argument("--output", type=Path, default=RECORDINGS / "pytorch", help="its files are replaced")
    parser.add_argument("--root", type=Path, default=ROOT, help="where the repository was when they were recorded")
    parser.add_argument("--venv", default=sys.prefix, help="and where PyTorch's environment was")
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    for old in options.output.glob("*.xz"):
        old.unlink()

    def save(name: str, content: bytes) -> None:
        (options.output / f"{name}.xz").write_bytes(lzma.compress(content, preset=9 | lzma.PRESET_EXTREME))

    rows = [json.loads(line) for line in (options.recordings / "times.jsonl").read_text().splitlines()]
    # A profile has no links between events, so no wait for one is narrowed, and there is no prediction to score.
    unpredicted = {case.name for case in load_cases([]) if "event_wait" in case.causes}
    rows = [row for row in rows if row["kind"] != "profiled" and row["name"] not in unpredicted]
    save("times.jsonl", "".join(json.dumps(row) + "\n" for row in rows).encode())
    for row in rows:
        if row["kind"] == "sample" and (profile := bare_profile(options.recordings / row["trace"])):
            save(row["trace"], profile)
    with tempfile.TemporaryDirectory() as scratch:
        trace = Path(shutil.copy(min(options.recordings.glob("*.sqlite")), scratch))
        cut_trace(trace, {row["name"] for row in rows if row["kind"] == "recorded"})
        anonymize(trace, {str(options.root): "", options.venv: "/venv/", str(Path.home()): "/home/user/"})
        save("programs.sqlite", trace.read_bytes())


if __name__ == "__main__":
    main()
