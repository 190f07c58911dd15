"""Records a block of this process."""

import contextlib
import functools
import os
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Optional

from . import _recorder
from ._commands import ReportOptions, report
from ._errors import Error
from ._installation import command
from ._results import PathName, Report

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Run:
    """What `record` gives. Once its block has ended, it can stand for its trace wherever a path is taken."""

    __module__ = "whywait"

    def __init__(self, output: str, label: str) -> None:
        self._output, self._label = output, label
        self._pid: Optional[int] = None
        self._path: Optional[Path] = None

    @property
    def path(self) -> Path:
        """The trace."""
        if self._path is None:
            raise Error("this run has no trace until its `with` block has ended")
        return self._path

    def report(self, **options: "Unpack[ReportOptions]") -> Report:
        """`whywait.report` of the trace."""
        return report(self.path, **options)

    def __enter__(self) -> "Run":
        _recorder.attach()
        _note_earlier_tensors()
        try:
            _recorder.begin(self._output, self._label)
            self._pid, self._path = os.getpid(), None
        except KeyboardInterrupt:
            with contextlib.suppress(Error):
                _recorder.end()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        if os.getpid() != self._pid:  # A child that was forked inside the block.
            return
        self._path = _recorder.end()
        _store_source_lines(self._path)

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"<whywait.Run {self._path or 'without a trace yet'}>"


def record(output: Optional[PathName] = None, *, label: Optional[str] = None) -> Run:
    """Traces the block of `with whywait.record() as run:`, in all threads. Raises `Error` if it cannot.

    output: the directory for the trace; by default WHYWAIT_OUTPUT, or else whywait-traces
    label: a name for the run, shown in reports
    """
    return Run(os.path.expanduser(os.fsdecode(output or "")), label or "")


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
