#!/usr/bin/env python3
"""Scores how well the tracers' cost is taken out of what record_torch.py recorded, and prints it as Markdown."""

import argparse
import json
import lzma
import statistics
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from manifest import RECORDINGS, ROOT, load_cases
from outcomes import Json, Variant, report
from score import print_table

UNSEEN = {"convolutions", "gpt2", "solver"}  # Not looked at until the rules were fixed.
# How many errors the fixtures give, and their median and worst with a point to spare.
FIXTURE_LIMITS = {"score_recorded": (9, 0.085, 0.13), "score_samples": (20, 0.055, 0.27)}
Errors = dict[str, list[float]]


class Recordings:
    def __init__(self, whywait: Path, directory: Path, scratch: Path) -> None:
        self.whywait = whywait
        self.files = {path.name: path for path in directory.iterdir()}
        for packed in directory.glob("*.xz"):
            self.files[packed.stem] = scratch / packed.stem
            self.files[packed.stem].write_bytes(lzma.decompress(packed.read_bytes()))
        self.rows: list[Json] = [json.loads(line) for line in self.files["times.jsonl"].read_text().splitlines()]

    def times(self, kind: str, name: str, which: str) -> list[int]:
        return [ns for row in self.rows if (row["kind"], row["name"]) == (kind, name) for ns in row[which]]

    def profiles(self, kind: str) -> list[tuple[Json, Json]]:
        return [
            (row, report(self.whywait, self.files[row["trace"]], "ProfilerStep")[0])
            for row in self.rows
            if row["kind"] == kind and row["trace"] in self.files
        ]


def score_recorded(recordings: Recordings) -> Errors:
    """A fixture has only a few of the steps, so it gives the tracer's share, which is applied to all of them."""
    errors: Errors = {}
    rows = []
    for name in dict.fromkeys(row["name"] for row in recordings.rows if row["kind"] == "recorded"):
        traces = [path for file, path in recordings.files.items() if file.endswith(".sqlite")]
        processes = [report(recordings.whywait, trace, name)[0] for trace in traces]
        left = sum(process["untraced_ns"] for process in processes) / sum(process["window_ns"] for process in processes)
        real, traced = (statistics.fmean(recordings.times("recorded", name, which)) for which in ("untraced", "traced"))
        errors[name] = [left * traced / real - 1]
        rows.append([label(name), f"{real / 1e6:.2f}", f"{traced / real - 1:+.0%}", f"{errors[name][0]:+.1%}"])
    print_table(["Recorded by whywait", "Untraced", "Traced", "Error of `untraced_ns`"], rows)
    return errors


def score_profiled(recordings: Recordings) -> Errors:
    errors: Errors = defaultdict(list)
    slowdowns: Errors = defaultdict(list)
    for row, process in recordings.profiles("profiled"):
        real = statistics.fmean(recordings.times("profiled", row["name"], "untraced")) * process["range_count"]
        errors[row["name"]].append(process["untraced_ns"] / real - 1)
        slowdowns[row["name"]].append(process["window_ns"] / real - 1)
    rows = [
        [label(name), f"{statistics.fmean(slowdowns[name]):+.0%}", f"{statistics.fmean(each):+.1%}", extent(each)]
        for name, each in errors.items()
    ]
    if rows:
        print_table(["Profiled by PyTorch", "Traced", "Mean error of `untraced_ns`", "Single profiles"], rows)
    return errors


def score_samples(recordings: Recordings) -> Errors:
    errors: Errors = defaultdict(list)
    cases = {case.name: case for case in load_cases([])}
    unpredicted: Counter[str] = Counter()
    for row, process in recordings.profiles("sample"):
        causes = cases[row["name"]].causes
        if finding := next((finding for finding in process["findings"] if finding["cause"] in causes), None):
            predicted = Variant(row["trace"], process, process["range_count"], 0).per_step(finding["predicted_ns"])
            real = statistics.median(recordings.times("sample", row["name"], "untraced"))
            errors[row["name"]].append(predicted / real - 1)
        else:
            unpredicted[row["name"]] += 1
    rows = [[label(name), f"{statistics.median(each):+.1%}", extent(each)] for name, each in errors.items()]
    rows += [[label(name), f"the fix is not offered in {count}", ""] for name, count in unpredicted.items()]
    print_table(["Sample profiled by PyTorch", "Median error of the predicted time", "Single profiles"], rows)
    return errors


def label(name: str) -> str:
    return f"`{name}`" + (" (unseen)" if name in UNSEEN else "")


def extent(errors: list[float]) -> str:
    return f"{min(errors):+.0%} to {max(errors):+.0%}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, nargs="?", default=RECORDINGS / "pytorch")
    parser.add_argument("--whywait", type=Path, default=ROOT / "build" / "bin" / "whywait")
    parser.add_argument("--check", action="store_true", help="exit 1 if an error is above what the fixtures have had")
    options = parser.parse_args()
    worse = False
    with tempfile.TemporaryDirectory() as scratch:
        recordings = Recordings(options.whywait, options.recordings, Path(scratch))
        for scorer in (score_recorded, score_profiled, score_samples):
            sizes = [abs(error) for each in scorer(recordings).values() for error in each]
            if sizes:
                print(f"Of {len(sizes)} errors: median {statistics.median(sizes):.1%}, worst {max(sizes):.1%}.\n")
            if limits := FIXTURE_LIMITS.get(scorer.__name__):
                count, median, worst = limits
                worse |= len(sizes) < count or statistics.median(sizes) > median or max(sizes) > worst
    return 1 if options.check and worse else 0


if __name__ == "__main__":
    sys.exit(main())
