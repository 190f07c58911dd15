#!/usr/bin/env python3
"""Counts how many of the tensors that PyTorch's dispatcher gives each operator are among its recorded buffers.

It records operators.py on a CNN and a transformer, prints a table, and exits with 1 if either is under 97%.
"""

import argparse
import json
import sqlite3
import subprocess
import sys
import tempfile
from bisect import bisect_right
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

LEAST_SHARE = 0.97


def blocks_by_operator(trace: Path) -> dict[int, set[int]]:
    """The first address of each block that an operator's calls were given. One with no GPU work has no entry."""
    with closing(sqlite3.connect(trace)) as db:
        ranges = db.execute("SELECT start_ns, end_ns, name FROM nvtx_ranges WHERE name GLOB 'op *' ORDER BY 1").fetchall()
        calls = db.execute("SELECT correlation, c.start_ns FROM api_calls c JOIN operations USING (correlation)").fetchall()
        uses = db.execute(
            "SELECT correlation, b.address FROM buffer_uses JOIN buffers b ON b.id = buffer WHERE kind = 'block'"
        ).fetchall()
    given = defaultdict(set)
    for correlation, address in uses:
        given[correlation].add(address)
    starts = [start for start, _, _ in ranges]
    blocks: dict[int, set[int]] = {}
    for correlation, time in calls:
        start, end, name = ranges[bisect_right(starts, time) - 1]
        if start <= time <= end:
            blocks.setdefault(int(name.split()[1]), set()).update(given[correlation])
    return blocks


def measure(whywait: Path, model: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        listing, program = Path(scratch) / "operators.json", Path(__file__).with_name("operators.py")
        command: list[str | Path] = [whywait, "run", "--output", scratch, "--", sys.executable, program, model, listing]
        subprocess.run(command, check=True, capture_output=True)
        (trace,) = Path(scratch).glob("*.sqlite")
        blocks = blocks_by_operator(trace)
        operators = json.loads(listing.read_text(encoding="utf-8"))
    given = sum(len(operators[number]["storages"]) for number in blocks)
    missed = Counter(
        operators[number]["name"]
        for number, found in blocks.items()
        for storage in operators[number]["storages"]
        if storage not in found
    )
    share = 1 - missed.total() / given
    worst = ", ".join(f"{name} {count}" for name, count in missed.most_common(5))
    print(f"| {model} | {len(blocks)} | {given} | {given - missed.total()} | {share:.1%} | {worst} |")
    return share


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    whywait = parser.parse_args().build.resolve() / "bin" / "whywait"
    print("| Model | Operators | Tensors | Found | Share | Missed in |\n|---|---|---|---|---|---|")
    return int(min(measure(whywait, model) for model in ("cnn", "transformer")) < LEAST_SHARE)


if __name__ == "__main__":
    sys.exit(main())
