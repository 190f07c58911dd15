#!/usr/bin/env python3
"""Scores the analyzer on the recorded samples, without a GPU, and prints the result as Markdown."""

import argparse
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from manifest import RECORDINGS, ROOT, load_cases
from measures import Score, score_imported, score_samples, score_traps
from outcomes import Mode, Outcome, read_outcome, report
from pins import moved_errors, pin_errors

KNOWN_MISSES = Path(__file__).with_name("known_misses.txt")


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |")
    print()


def score_cell(score: Score) -> str:
    misses = ", ".join(f"{name} {figure}".strip() for name, figure in score.misses.items() if name != "median")
    return (score.result if score.met else f"**{score.result}**") + (f" ({misses})" if misses else "")


def verdict(outcome: Outcome) -> str:
    if outcome.names_cause:
        return "yes" if outcome.names_line else "**wrong line**"
    return "**" + (" + ".join(finding["cause"] for finding in outcome.applied) or "no finding") + "**"


def pair_row(ranged: Outcome, *others: Outcome) -> list[str]:
    low, high = ranged.gain_range_ns
    gain_range = f"{low / 1e6:.2f} to {high / 1e6:.2f}"
    return [
        ranged.case.name,
        ", ".join(ranged.case.causes),
        verdict(ranged),
        *(f"{ns / 1e6:.2f}" for ns in (ranged.slow.real_ns, ranged.fixed_ns, ranged.predicted_ns)),
        f"{ranged.error:+.1%}",
        f"{ranged.real_gain_ns / 1e6:.2f}",
        gain_range if ranged.gain_in_range else f"**{gain_range}**",
        *(f"{verdict(other)}, {other.error:+.1%}" for other in others),
    ]


def print_samples(
    title: str, outcomes: dict[Mode, list[Outcome]], scorer: Callable[[list[Outcome]], list[Score]]
) -> dict[str, Score]:
    scores = [scorer(outcomes[mode]) for mode in Mode]
    headings = [mode.value for mode in Mode]
    print(f"## {title}\n\nMisses are in bold. Times are milliseconds per step, untraced.\n")
    print_table(
        ["Measure", "Limit", *headings],
        [[row[0].measure, row[0].limit, *map(score_cell, row)] for row in zip(*scores)],
    )
    print_table(
        ["Pair", "True cause", "Named", "Slow", "Fixed", "Predicted", "Error", "Gain", "Low to high", *headings[1:]],
        [pair_row(*pair) for pair in zip(*outcomes.values()) if pair[0].case.causes],
    )
    if controls := [outcome for outcome in outcomes[Mode.RANGE] if outcome.case.kind == "control"]:
        print_table(
            ["Control", "As written", "With the tempting fix"],
            [[o.case.name, f"{o.slow.real_ns / 1e6:.2f}", f"{o.fixed_ns / 1e6:.2f}"] for o in controls],
        )
    return {f"{mode.name.lower()} {score.key}": score for mode, column in zip(Mode, scores) for score in column}


def print_by_cause(pairs: list[Outcome]) -> None:
    groups: dict[str, list[Outcome]] = defaultdict(list)
    for pair in pairs:
        groups["several at once" if pair.case.kind == "stacked" else f"`{pair.case.causes[0]}`"].append(pair)
    rows = []
    for cause, group in sorted(groups.items()):
        errors = [pair.error for pair in group]
        median, worst = statistics.median(map(abs, errors)), max(errors, key=abs)
        inside = sum(pair.gain_in_range for pair in group)
        rows.append([cause, str(len(group)), f"{median:.1%}", f"{worst:+.1%}", str(inside)])
    print(f"## By cause\n\n{Mode.RANGE.value}, traps included.\n")
    print_table(["Cause", "Pairs", "Median error", "Worst", "Gain within its range"], rows)


def print_imported(whywait: Path, directory: Path) -> Score:
    traces = sorted([*directory.glob("*.sqlite"), *directory.glob("*.json.gz")])
    if not traces:
        sys.exit(f"{directory} holds no trace")
    replays = {
        trace.name: max((process["replay"] for process in report(whywait, trace)), key=lambda r: abs(r["error"]))
        for trace in traces
    }
    score = score_imported({name: replay["error"] for name, replay in replays.items()})
    print(f"## Other tools' traces\n\n{score.measure}: {score_cell(score)}.\n")
    print_table(
        ["Trace", "Window error", "Anchored"],
        [[name, f"{replay['error']:.1%}", f"{replay['anchored']:.1%}"] for name, replay in replays.items()],
    )
    return score


def new_misses(scores: list[tuple[str, Score]]) -> list[str]:
    known = set(KNOWN_MISSES.read_text(encoding="utf-8").splitlines())
    misses = [f"{key} {name}" for key, score in scores if not score.met for name in score.misses]
    return [miss for miss in misses if miss not in known]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="entries of samples/manifest.json (default: all)")
    parser.add_argument("--whywait", type=Path, default=ROOT / "build" / "bin" / "whywait")
    parser.add_argument("--recordings", type=Path, default=RECORDINGS)
    parser.add_argument("--imported", type=Path, metavar="DIR", help="also replay the nsys and Kineto traces in DIR")
    parser.add_argument("--check", action="store_true", help="exit 1 on a new miss, or if a pair's error has moved")
    parser.add_argument("--pin", action="store_true", help="write each pair's error into pinned_errors.json")
    options = parser.parse_args()

    cases = load_cases(options.names)
    samples = [case for case in cases if case.kind != "trap"]
    scores: list[tuple[str, Score]] = []
    errors: dict[str, list[float]] = {}
    pairs: list[Outcome] = []
    for title, prefix, group, scorer in [
        ("Samples that the rules were written with", "", [case for case in samples if not case.unseen], score_samples),
        ("Samples added later", "unseen ", [case for case in samples if case.unseen], score_samples),
        ("Traps", "trap ", [case for case in cases if case.kind == "trap"], score_traps),
    ]:
        if not group:
            continue
        outcomes = {
            mode: [read_outcome(options.whywait, options.recordings, case, mode) for case in group] for mode in Mode
        }
        scores += [(prefix + key, score) for key, score in print_samples(title, outcomes, scorer).items()]
        errors |= {row[0].case.name: [o.error for o in row] for row in zip(*outcomes.values()) if row[0].case.causes}
        pairs += [outcome for outcome in outcomes[Mode.RANGE] if outcome.case.causes]
    if pairs:
        print_by_cause(pairs)
    if options.imported:
        scores.append(("imported", print_imported(options.whywait, options.imported)))

    if options.pin:
        pin_errors(errors)
    if not options.check:
        return 0
    faults = [f"Not in {KNOWN_MISSES.name}: {miss}" for miss in new_misses(scores)] + moved_errors(errors)
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
