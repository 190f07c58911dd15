"""The recorder's C functions, in this process."""

import ctypes
import functools
import os
from collections.abc import Callable
from pathlib import Path

from ._errors import Error
from ._installation import recorder

Exit = Callable[[object, object, object], None]

_ACCEPTED = b"y"


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(recorder()))
    except OSError as error:
        raise Error(f"the recorder cannot be loaded: {error}") from error
    for function in (library.whywait_attach, library.whywait_begin):
        function.restype = ctypes.c_void_p
    library.whywait_is_open.restype = ctypes.c_bool
    library.whywait_end.restype = None
    library.whywait_end.argtypes = [ctypes.c_uint64, ctypes.py_object, ctypes.py_object, ctypes.py_object]
    return library


def _answer(address: int) -> str:
    if not address:
        raise MemoryError
    reply = ctypes.string_at(address)
    ctypes.CDLL(None).free(ctypes.c_void_p(address))
    text = os.fsdecode(reply[1:])
    if reply[:1] != _ACCEPTED:
        raise Error(text)
    return text


def attach() -> None:
    """From now on the recorder follows allocations, for as long as the process lives."""
    _answer(_library().whywait_attach())


def note_tensor(address: int, size: int) -> None:
    _library().whywait_note_tensor(ctypes.c_uint64(address), ctypes.c_uint64(size))


def begin(owner: int, output: str, label: str) -> Path:
    if "\0" in output + label:
        raise ValueError("embedded null byte")
    return Path(_answer(_library().whywait_begin(ctypes.c_uint64(owner), os.fsencode(output), os.fsencode(label))))


def is_open(owner: int) -> bool:
    return bool(_library().whywait_is_open(ctypes.c_uint64(owner)))


def exit_of(owner: int) -> Exit:
    """Ends the owner's block, if it has one, without running a line of Python."""
    return functools.partial(_library().whywait_end, owner)
