"""`python -m whywait`: becomes the command, after undoing what Python's start-up would pass on to a traced program."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from ._errors import Error
from ._installation import command


def _initial_environment() -> dict[bytes, bytes]:
    """The variables that this process was given. In the C locale, Python has set LC_CTYPE since."""
    entries = (entry.partition(b"=") for entry in Path("/proc/self/environ").read_bytes().split(b"\0"))
    return {name: value for name, _, value in entries if name}


def _main() -> NoReturn:
    # Python ignores these two, and an ignored signal stays ignored across exec.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        program = str(command())
        os.execve(program, [program, *sys.argv[1:]], _initial_environment())
    except (Error, OSError) as error:
        print(f"whywait: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    _main()
