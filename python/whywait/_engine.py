"""Runs the whywait command, which alone analyses, words and validates."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from decimal import Decimal

from ._errors import Error
from ._installation import command
from ._objects import Fields
from ._results import Report

_BUDGET_BROKEN = 1
_BAD_INPUT = 2
_SECONDS_TO_CLEAN_UP = 5
_PATH_OPTIONS = ("source", "budgets", "baseline")
_SAVED_PREFIX = "whywait-report-"
_SAVED_PATH = re.compile(rf"(?:\S*/)?{_SAVED_PREFIX}\w+\.json")
_NOT_OF_A_MESSAGE = re.compile(r"^whywait: (exporting .*\n)?|^Run with --help for more information\.$", re.MULTILINE)


def execute(name: str, paths: object, options: Mapping[str, object], words: Iterable[str] = ()) -> str:
    """The output of `whywait NAME OPTIONS -- PATHS WORDS`, where a keyword `max_stall` is the flag `--max-stall`."""
    with ExitStack() as temporaries:
        arguments = [name]
        for keyword, values in options.items():
            flag = "--" + keyword.replace("_", "-")
            for value in _each(values) if values is not None else ():
                if isinstance(value, bool) and keyword in ("init", "force"):
                    arguments += [flag] * value
                else:
                    arguments += [flag, _path(value, temporaries) if keyword in _PATH_OPTIONS else _word(value)]
        return _run([*arguments, "--", *(_path(path, temporaries) for path in _each(paths)), *words])


def _each(values: object) -> Iterator[object]:
    if isinstance(values, (str, bytes, os.PathLike, Fields)) or not isinstance(values, Iterable):
        yield values
    elif isinstance(values, Mapping):
        yield from (f"{key}={_word(value)}" for key, value in values.items())
    else:
        for value in values:
            yield from _each(value)


def _word(value: object) -> str:
    # The command reads no exponents.
    return f"{Decimal(str(value)):f}" if isinstance(value, float) else str(value)


def _path(value: object, temporaries: ExitStack) -> str:
    if isinstance(value, Report):
        saved = temporaries.enter_context(tempfile.NamedTemporaryFile(prefix=_SAVED_PREFIX, suffix=".json"))
        saved.write(value.json.encode())
        saved.flush()
        return saved.name
    if not isinstance(value, (str, bytes, os.PathLike)):
        raise TypeError(f"expected a path or a Report, not {type(value).__name__}")
    path = os.path.expanduser(os.fsdecode(value))
    return "./" + path if path.startswith("[") else path  # The command's parser takes [a,b] for a list.


def _run(arguments: list[str]) -> str:
    program = command()
    try:
        child = subprocess.Popen(
            [program, *arguments], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
    except OSError as error:
        raise Error(f"cannot run {program}: {error.strerror}") from error
    with child:
        try:
            output, errors, relayed = _wait(child)
        except BaseException:
            _stop(child)
            raise
    if child.returncode in (0, _BUDGET_BROKEN) and output:
        _relay(errors[relayed:])
        return _decoded(output)
    message = _SAVED_PATH.sub("the Report", _NOT_OF_A_MESSAGE.sub("", _decoded(errors))).strip()
    # A process that ignores SIGCHLD is told 0, whatever the status was.
    if child.returncode in (0, _BAD_INPUT) and message:
        raise Error(message)
    raise Error(f"whywait {arguments[0]} {_ending(child.returncode)}" + (f": {message}" if message else ""))


def _wait(child: "subprocess.Popen[bytes]") -> tuple[bytes, bytes, int]:
    """Its stdout, its stderr, and how much of that was relayed meanwhile, since an export by nsys can take minutes."""
    relayed = 0
    while True:
        try:
            return (*child.communicate(timeout=1), relayed)
        except subprocess.TimeoutExpired as waiting:
            lines = (waiting.stderr or b"")[relayed:]
            lines = lines[: lines.rfind(b"\n") + 1]
            _relay(lines)
            relayed += len(lines)


def _relay(said: bytes) -> None:
    # A notebook shows sys.stderr, and not the file descriptor that a child would inherit.
    if said:
        print(_decoded(said), end="", file=sys.stderr, flush=True)


def _decoded(text: bytes) -> str:
    return text.decode(errors="backslashreplace")


def _stop(child: "subprocess.Popen[bytes]") -> None:
    """SIGTERM lets the command remove its temporary files."""
    try:
        child.terminate()
        child.wait(_SECONDS_TO_CLEAN_UP)
    except (subprocess.TimeoutExpired, KeyboardInterrupt):
        child.kill()
        child.wait()


def _ending(status: int) -> str:
    if status >= 0:
        return f"ended with status {status} and no result"
    memory = ", perhaps for lack of memory" if -status == signal.SIGKILL else ""
    return f"was ended by signal {-status} ({signal.strsignal(-status)}){memory}"
