"""The fix that docs/architecture.md adds still fits the code, and compiles. Takes a compiler's command line."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def edited_files(page):
    """Each file that the page's diffs name, with their lines added beside the one line that they quote."""
    diffs = "".join(re.findall(r"^```diff\n(.*?)^```", page, re.M | re.S))
    for name, lines in re.findall(r"^--- (\S+)\n((?:[ +].*\n)+)", diffs, re.M):
        after = re.sub(r"^.", "", lines, flags=re.M)
        quoted = "".join(re.findall(r"^ (.*\n)", lines, re.M))
        if not quoted:
            yield name, after
            continue
        source = (ROOT / name).read_text()
        assert source.count(quoted) == 1, f"{name} does not have this once: {quoted}"
        yield name, source.replace(quoted, after)


def main():
    files = dict(edited_files((ROOT / "docs/architecture.md").read_text()))
    assert "tests/analysis/fixes_test.cpp" in files
    with tempfile.TemporaryDirectory() as overlay:
        for name, text in files.items():
            path = Path(overlay, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        unity = "".join(f'#include "{name}"\n' for name in files if name.endswith(".cpp"))
        compiler, *flags = sys.argv[1:]
        command = [compiler, f"-I{overlay}", *flags, "-std=c++20", "-fsyntax-only", "-xc++", "-"]
        subprocess.run(command, input=unity, text=True, cwd=overlay, check=True)


if __name__ == "__main__":
    main()
