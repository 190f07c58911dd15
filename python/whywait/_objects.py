"""JSON objects whose keys are attributes, and whose classes say what they hold."""

from functools import cache
from typing import Any, Union, get_args, get_origin, get_type_hints


class Fields(dict[str, Any]):
    """A dict whose keys are also attributes. A subclass declares them."""

    def __init__(self, content: Any = ()) -> None:
        super().__init__(content)
        # IPython completes through real attributes, and not through __getattr__. A result that an earlier release
        # saved lacks the later keys.
        vars(self).update({**dict.fromkeys(declared(type(self))), **self})

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name in self or not hasattr(dict, name)]


@cache
def declared(kind: type) -> dict[str, Any]:
    """The keys of a class of Fields, with their types less any `Optional`."""
    hints = get_type_hints(kind)
    return {name: get_args(hint)[0] if get_origin(hint) is Union else hint for name, hint in hints.items()}


def is_fields(kind: Any) -> bool:
    return get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, Fields)


def element(kind: Any) -> Any:
    """X, of `list[X]` or `dict[str, X]`."""
    return get_args(kind)[-1] if get_args(kind) else Any


def typed(value: Any, kind: Any) -> Any:
    """Parsed JSON, with each object as an instance of its declared class."""
    if isinstance(value, list):
        return [typed(item, element(kind)) for item in value]
    if not isinstance(value, dict):
        return value
    if is_fields(kind):
        return kind({key: typed(item, declared(kind).get(key, Any)) for key, item in value.items()})
    return Fields({key: typed(item, element(kind)) for key, item in value.items()})
