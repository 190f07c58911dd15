"""Records a block of this process."""

import contextlib
import functools
import itertools
import os
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Optional, cast

from . import _recorder
from ._commands import ReportOptions, report
from ._errors import Error
from ._installation import command
from ._results import PathName, Report

if TYPE_CHECKING:
    from typing_extensions import Unpack

_owners = itertools.count(1)


class _NativeExit:
    """An `__exit__` written in Python can be interrupted before its first line, which would leave the block open."""

    def __get__(self, run: Optional["Run"], kind: object = None) -> _recorder.Exit:
        # contextlib.ExitStack takes it from the class.
        return cast(_recorder.Exit, self) if run is None else _recorder.exit_of(run._owner)

    def __call__(self, run: "Run", *exception: object) -> None:
        self.__get__(run)(None, None, None)


class Run:
    """What `record` gives. Once its block has ended, it can stand for its trace wherever a path is taken."""

    __module__ = "whywait"

    def __init__(self, output: str, label: str) -> None:
        self._output, self._label = output, label
        self._owner = next(_owners)
        self._path: Optional[Path] = None
        self._has_source_lines = False

    @property
    def path(self) -> Path:
        """The trace."""
        if self._path is None or _recorder.is_open(self._owner):
            raise Error("this run has no trace until its `with` block has ended")
        if not self._has_source_lines:
            _store_source_lines(self._path)
            self._has_source_lines = True
        return self._path

    def report(self, **options: "Unpack[ReportOptions]") -> Report:
        """`whywait.report` of the trace."""
        return report(self.path, **options)

    def __enter__(self) -> "Run":
        if self._path is not None:
            raise Error("this run has had its block; call whywait.record() for each")
        _recorder.attach()
        _note_earlier_tensors()
        try:
            self._path = _recorder.begin(self._owner, self._output, self._label)
            return self
        except Error:
            raise
        except BaseException:  # From a signal's handler, perhaps once the block has begun.
            self.__exit__(None, None, None)
            raise

    __exit__ = _NativeExit()

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"<whywait.Run {self._path or 'without a trace yet'}>"


def record(output: Optional[PathName] = None, *, label: Optional[str] = None) -> Run:
    """Traces the block of `with whywait.record() as run:`, in all threads. Raises `Error` if it cannot.

    output: the directory for the trace; by default WHYWAIT_OUTPUT, or else whywait-traces
    label: a name for the run, shown in reports
    """
    return Run(os.path.expanduser(os.fsdecode(output or "")), "" if label is None else str(label))


@functools.cache
def _note_earlier_tensors() -> None:
    """The driver knows only PyTorch's large allocations, and not the tensors that share one."""
    # PyTorch is never imported for this, and starts no CUDA for it.
    cuda = sys.modules.get("torch.cuda")
    if cuda is None or not cuda.is_initialized():
        return
    try:
        segments = cuda.memory_snapshot()
    except RuntimeError:  # Its other allocators have no blocks.
        return
    for segment in segments:
        address = segment["address"]
        for block in segment["blocks"]:
            if block["state"] == "active_allocated":
                _recorder.note_tensor(address, block["size"])
            address += block["size"]


def _store_source_lines(trace: Path) -> None:
    # The report repeats what there is to say about missing binaries, and a trace is of use without their lines.
    with contextlib.suppress(OSError):
        subprocess.run([command(), "resolve", "--", trace], stdin=subprocess.DEVNULL, capture_output=True, check=False)
