"""The one exception of the package."""


class Error(Exception):
    """whywait could not do what it was asked. The message is the command's own."""

    __module__ = "whywait"
