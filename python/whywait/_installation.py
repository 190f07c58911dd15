"""Finds the programs that were built with this package."""

from pathlib import Path

from ._errors import Error

_COMMAND = "bin/whywait"


def command() -> Path:
    """The `whywait` executable."""
    return _root() / _COMMAND


def recorder() -> Path:
    """The library that records a CUDA program."""
    library = _root() / "lib/libwhywait.so"
    if not library.is_file():
        raise Error(
            f"{library} is missing: this whywait was built without the recorder, and can only read traces. "
            "Install the wheel, or build it again with CUDA's headers and WHYWAIT_RECORDER on."
        )
    return library


def _root() -> Path:
    # A wheel has bin/ and lib/ inside the package. In a build tree the package is the link BUILD/python/whywait,
    # which is why the path is not resolved.
    package = Path(__file__).absolute().parent
    for root in (package, package.parent.parent):
        if (root / _COMMAND).is_file():
            return root
    raise Error(
        f"{package / _COMMAND} is missing. Install whywait with pip, or build it and set PYTHONPATH=build/python."
    )
