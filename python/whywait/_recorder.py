"""The recorder's C functions, in this process."""

import ctypes
import functools
import os
from pathlib import Path

from ._errors import Error
from ._installation import recorder

_ACCEPTED = b"y"


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(recorder()))
    except OSError as error:
        raise Error(f"the recorder cannot be loaded: {error}") from error
    for function in (library.whywait_attach, library.whywait_begin, library.whywait_end):
        function.restype = ctypes.c_void_p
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


def begin(output: str, label: str) -> None:
    if "\0" in output + label:
        raise ValueError("embedded null byte")
    _answer(_library().whywait_begin(os.fsencode(output), os.fsencode(label)))


def end() -> Path:
    return Path(_answer(_library().whywait_end()))
