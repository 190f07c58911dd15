"""Runs clang-tidy over a unity build, so that the standard headers are analysed once a target and not once a file.

usage: tidy.py BUILD_DIRECTORY SOURCE...
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def sources_of(unit: Path) -> list[Path]:
    if unit.parent.name != "Unity":
        return [unit]
    return [Path(name) for name in re.findall(r'^#include "(.*)"', unit.read_text(), re.MULTILINE)]


def loose_flags(build: Path, source: Path) -> list[str]:
    """Flags for a source that nvcc or a test compiles."""
    flags = [f"-I{ROOT}", *(build / "tidy_flags.txt").read_text().splitlines()]
    if source.suffix == ".cu":
        return [*flags, "-std=c++17", "--cuda-host-only", "-nocudalib", "-Wno-unknown-cuda-version"]
    return flags if source.suffix == ".c" else [*flags, "-std=c++20"]


def plan(build: Path, wanted: set[Path]) -> list[list[str]]:
    """clang-tidy's arguments for each run, the longest run first."""
    units = {Path(entry["file"]) for entry in json.loads((build / "compile_commands.json").read_text())}
    runs: list[tuple[int, list[str]]] = []
    loose = set(wanted)
    for unit in sorted(units):
        sources = wanted.intersection(sources_of(unit))
        if sources and unit.suffix != ".cu":
            runs.append((len(sources), ["-p", str(build), str(unit)]))
            loose -= sources
    runs += [(0, [str(source), "--", *loose_flags(build, source)]) for source in loose]
    return [arguments for _, arguments in sorted(runs, reverse=True)]


def passes(arguments: list[str]) -> bool:
    command = ["clang-tidy-22", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", *arguments]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout, flush=True)
    return result.returncode == 0


def main() -> int:
    build, *sources = (Path(argument).resolve() for argument in sys.argv[1:])
    with ThreadPoolExecutor(int(os.environ["CMAKE_BUILD_PARALLEL_LEVEL"])) as pool:
        failures = list(pool.map(passes, plan(build, set(sources)))).count(False)
    print(f"clang-tidy: {len(sources)} sources, {failures} runs with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
