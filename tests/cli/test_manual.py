"""The manual against the repository and the command: its links, paths, flags and quoted output.

Output is quoted in a `console` block: `$ whywait ...`, run from the repository's root, then what that prints, with a
line `...` wherever lines are left out.
"""

import fnmatch
import functools
import os
import re
import shlex
import subprocess
import unittest
from pathlib import PurePosixPath

from support import ROOT, WHYWAIT

FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)
SPAN = re.compile(r"`([^`]+)`")
SOURCE_SUFFIXES = {".c", ".cmake", ".cpp", ".cu", ".cuh", ".hpp", ".md", ".mjs", ".py", ".sh", ".toml", ".ts", ".yml"}
# Named like the repository's files, but made by a build, or another project's.
NOT_IN_THE_REPOSITORY = {"lib/", "lib/libwhywait.so", "tests/fixtures/", "tools/tile_nsys.py"}
# Of torchrun, nsys and pip.
OTHER_TOOLS_FLAGS = {"--rdzv-id", "--cuda-event-trace", "--cudabacktrace", "--trace", "--include-blobs", "--user", "--no-build-isolation"}
# It works in a directory of its own, so test_tutorial.py runs its commands.
TUTORIAL = "docs/tutorial.md"


@functools.cache
def files():
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "-z"]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
    return sorted(name for name in names if (ROOT / name).is_file())


@functools.cache
def directories():
    return {str(parent) for name in files() for parent in PurePosixPath(name).parents} - {"."}


@functools.cache
def pages():
    return {name: (ROOT / name).read_text(encoding="utf-8") for name in files() if name.endswith(".md")}


def prose(text):
    return FENCED.sub("", text)


def anchors(text):
    """As GitHub names headings, numbering those that repeat."""
    found = set()
    for heading in re.findall(r"^#+ +(.+)$", prose(text), re.M):
        words = re.sub(r"\]\([^)]*\)", "", heading).lower()
        name = anchor = re.sub(r"[^\w\- ]", "", words).replace(" ", "-")
        repeats = 0
        while anchor in found:
            repeats += 1
            anchor = f"{name}-{repeats}"
        found.add(anchor)
    return found


def links(page, text):
    """Each relative link, as a path from the root and an anchor."""
    for target in re.findall(r"\]\(([^)\s]+)\)", SPAN.sub("", prose(text))):
        if not re.match(r"[a-z]+:", target):
            path, _, anchor = target.partition("#")
            yield os.path.normpath(PurePosixPath(page).parent / path) if path else page, anchor


def broken_links(page, text):
    for path, anchor in links(page, text):
        if path not in files() and path not in directories():
            yield path
        elif anchor and anchor not in anchors(pages().get(path, "")):
            yield f"{path}#{anchor}"


def shell_lines(text):
    for language, block in FENCED.findall(text):
        for line in block.replace("\\\n", " ").splitlines():
            if language in ("", "sh") or (language == "console" and line.startswith("$ ")):
                yield re.sub(r"(^| )#.*", "", line.removeprefix("$ "))


def is_in_the_repository(path):
    """Pages give paths from the directory that they discuss, and write NAME for any name."""
    pattern = "*/" + path.replace("NAME", "*").rstrip("/")
    return bool(fnmatch.filter((f"/{name}" for name in [*files(), *directories()]), pattern))


def missing_paths(text):
    # A table with a Repository column gives paths in other people's repositories.
    text = re.sub(r"^\|.*\| Repository \|.*\n(\|.*\n)+", "", text, flags=re.M)
    any_directory = {PurePosixPath(name).name for name in directories()}
    spans = SPAN.findall(prose(text))
    named = {span for span in spans if PurePosixPath(span).suffix in SOURCE_SUFFIXES}
    named |= {span for span in spans if "/" in span and span.split("/")[0] in any_directory}
    for line in [*spans, *shell_lines(text)]:
        named |= {word for word in line.split() if "/" in word and word.split("/")[0] in directories()}
    for path in sorted(named - NOT_IN_THE_REPOSITORY):
        # A file in the reader's own directory, an absolute path or an expression is not the repository's.
        if re.fullmatch(r"[\w.*+-]+(/[\w.*+-]*)*", path) and not path.startswith(("./", "../")):
            # A program's name stands for its source.
            if not is_in_the_repository(path) and not is_in_the_repository(path + ".c*"):
                yield path


def output_of(*arguments):
    environment = {**os.environ, "LC_ALL": "C.UTF-8", "TERM": "xterm", "NO_COLOR": "1"}
    done = subprocess.run([WHYWAIT, *arguments], cwd=ROOT, env=environment, capture_output=True, timeout=200)
    return done.stdout.decode() + done.stderr.decode()


@functools.cache
def flags_by_command():
    def flags(help_text):
        # CLI11's releases differ in how they space and indent an option's names.
        names = re.findall(r"^ +(-\w, *)?(--?[\w-]+)", help_text, re.M)
        return {name.rstrip(", ") for pair in names for name in pair if name}

    overview = output_of("--help")
    commands = re.findall(r"^  (\w+)  ", overview.lower().split("subcommands:")[1], re.M)
    return {"": flags(overview)} | {command: flags(output_of(command, "--help")) for command in commands}


@functools.cache
def flags_of_scripts():
    scripts = [name for name in files() if re.match(r"scripts/|bench/.*\.(py|mjs)$", name)]
    return {flag for name in scripts for flag in re.findall(r"--[a-z][\w-]*", (ROOT / name).read_text("utf-8"))}


def unknown_flags(text):
    known = flags_by_command()
    spans = [" ".join(span.split()) for span in SPAN.findall(prose(text))]
    # Prose also says `check --init` for the whole command.
    lines = [f"whywait {span}" if span.split(" ")[0] in known else span for span in spans]
    for line in [*lines, *shell_lines(text)]:
        for before, command, rest in re.findall(r"(\S*?) *(?:\S*/)?\bwhywait +([a-z]+)\b(.*?)(?= -- |[|;&]|$)", line):
            if command in known:
                given = re.findall(r"(?<![\w-])--?[a-z][\w-]*", rest)
                yield from (f"{command} {flag}" for flag in given if flag not in known[command])
            elif not before:
                yield command
    anyones = set().union(*known.values(), flags_of_scripts(), OTHER_TOOLS_FLAGS)
    for span in spans:
        if (flag := re.match(r"--[a-z][\w-]*", span)) and flag[0] not in anyones:
            yield flag[0]


def quotes(text):
    """Each quoted command's arguments, and the lines that it is said to print."""
    for language, block in FENCED.findall(text):
        if language == "console":
            for command, quoted in re.findall(r"^\$ whywait (.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
                yield shlex.split(command, comments=True), quoted.splitlines()


def is_quoted_from(quoted, output):
    pattern = "".join(r"(?:.*\n)+" if line.strip() == "..." else re.escape(line) + r"\n" for line in quoted)
    return re.fullmatch(pattern, output) is not None


@unittest.skipUnless((ROOT / ".git").exists(), "only a git checkout tells the repository's files from a build's")
class ManualTest(unittest.TestCase):
    maxDiff = None

    def assert_no_page_has(self, faults_of):
        self.assertEqual([f"{page}: {fault}" for page, text in pages().items() for fault in faults_of(page, text)], [])

    def test_links_and_anchors_resolve(self):
        self.assert_no_page_has(broken_links)

    def test_the_readme_lists_every_page(self):
        listed = {path for path, _ in links("README.md", pages()["README.md"].split("\n## Documentation\n")[1])}
        manual = {page for page in pages() if page.startswith("docs/") or "/" not in page} | {"samples/README.md"}
        self.assertEqual(manual - listed, {"README.md"})

    def test_paths_exist(self):
        self.assert_no_page_has(lambda page, text: missing_paths(text))

    def test_commands_have_their_flags(self):
        self.assert_no_page_has(lambda page, text: unknown_flags(text))

    def test_quoted_output_is_what_the_command_prints(self):
        self.assertTrue(list(quotes(pages()["README.md"])), "the README shows no report")
        for page, text in pages().items():
            for arguments, quoted in quotes(text) if page != TUTORIAL else []:
                with self.subTest(page=page, command=shlex.join(arguments)):
                    output = output_of(*arguments)
                    self.assertTrue(is_quoted_from(quoted, output), f"It now prints:\n{output}")

    def test_the_readmes_figures_are_those_of_the_page_that_it_cites(self):
        section = pages()["README.md"].split("\n## Figures\n")[1].split("\n## ")[0]
        rows = [row for row in section.splitlines() if "](" in row]
        self.assertTrue(rows)
        number = re.compile(r"\d+ of \d+|\d+(?:\.\d+)?(?:%| s\b| MB| times)")
        for row in rows:
            cited = " ".join(" ".join(pages()[path].split()) for path, _ in links("README.md", row))
            self.assertEqual(set(number.findall(row)) - set(number.findall(cited)), set(), row)

    def test_every_kind_of_mistake_is_noticed(self):
        text = "[a](gone.md) [b](jobs.md#gone) [c](jobs.md#whywait-check) [d](../samples) `[e](code.md)`"
        self.assertEqual(list(broken_links("docs/new.md", text)), ["docs/gone.md", "docs/jobs.md#gone"])
        text = "`fixes/gone.cpp` `gone.hpp` `fixes/NAME.cpp` `scripts/test -V`\n```sh\nnode bench/gone # docs/x\n```"
        self.assertEqual(list(missing_paths(text)), ["bench/gone", "fixes/gone.cpp", "gone.hpp"])
        commands = "srun bin/whywait run -q -- ./app -x && whywait diff a b -z\nwhywait go"
        text = f"`check --rank 1` `--gone`\n```sh\n{commands}\n```"
        self.assertEqual(list(unknown_flags(text)), ["check --rank", "run -q", "diff -z", "go", "--gone"])
        self.assertTrue(is_quoted_from(["a", "...", "d"], "a\nb\nc\nd\n"))
        for quoted in (["a", "c", "..."], ["a", "b"], ["...", "c", "...", "a"], ["a", "...", "e"]):
            self.assertFalse(is_quoted_from(quoted, "a\nb\nc\nd\n"), quoted)
