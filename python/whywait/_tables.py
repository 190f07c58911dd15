"""Lays the JSON's lists out as flat tables. Columns follow from the declared types, so an empty table has them too."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, TypeVar, get_origin, get_type_hints

from . import fields
from ._objects import Fields, declared, element, is_fields

Table = dict[str, list[Any]]
"""The values of each column, as `pandas.DataFrame` takes them."""

# Each table has the path to its rows. A step `KEY:COLUMN` goes through an object's values, with their keys in COLUMN.


class ReportTables(Fields):
    processes: Annotated[Table, "processes"]
    findings: Annotated[Table, "processes findings"]
    sites: Annotated[Table, "processes findings sites"]
    buffers: Annotated[Table, "processes findings buffers"]
    lost_orderings: Annotated[Table, "processes findings lost_orderings"]
    dismissed: Annotated[Table, "processes dismissed"]
    blocking_sites: Annotated[Table, "processes blocking_sites"]
    possible_blocking_sites: Annotated[Table, "processes possible_blocking_sites"]
    host_time: Annotated[Table, "processes host_time"]
    errors: Annotated[Table, "processes errors"]
    phases: Annotated[Table, "processes phases"]
    reasons: Annotated[Table, "processes verdict reasons"]
    slow_iterations: Annotated[Table, "processes iterations slow"]
    unordered_writes: Annotated[Table, "processes unordered_writes"]
    communication: Annotated[Table, "processes communication"]
    occupations: Annotated[Table, "processes occupations"]
    devices: Annotated[Table, "processes devices"]
    worst_stalls: Annotated[Table, "processes devices worst_stalls"]
    stalls: Annotated[Table, "processes devices stalls_ns:cause"]
    held: Annotated[Table, "processes devices held_ns:cause"]
    streams: Annotated[Table, "processes devices streams"]
    top_kernels: Annotated[Table, "processes devices top_kernels"]
    overlap: Annotated[Table, "processes devices overlap:pair"]
    transfers: Annotated[Table, "processes devices transfers:direction"]
    steady_stalls: Annotated[Table, "processes devices steady stalls_ns:cause"]
    steady_held: Annotated[Table, "processes devices steady held_ns:cause"]
    steady_streams: Annotated[Table, "processes devices steady streams"]
    steady_top_kernels: Annotated[Table, "processes devices steady top_kernels"]
    steady_overlap: Annotated[Table, "processes devices steady overlap:pair"]
    steady_transfers: Annotated[Table, "processes devices steady transfers:direction"]
    job_findings: Annotated[Table, "job findings"]
    job_dismissed: Annotated[Table, "job dismissed"]
    collectives: Annotated[Table, "job collectives"]


class DiffTables(Fields):
    findings: Annotated[Table, "findings:state"]
    blocking_sites: Annotated[Table, "blocking_sites:state"]
    stalls: Annotated[Table, "stalls:cause"]
    held: Annotated[Table, "held:cause"]
    overlap: Annotated[Table, "overlap:pair"]
    races: Annotated[Table, "races"]


class CheckTables(Fields):
    budgets: Annotated[Table, "budgets"]
    sites: Annotated[Table, "budgets sites"]


_Tables = TypeVar("_Tables", bound=Fields)
_Row = dict[str, Any]

# The columns that say what a row belongs to, and the keys that they come from.
_OWNERS: dict[type, dict[str, str]] = {
    fields.Process: {"rank": "rank", "pid": "pid"},
    fields.Device: {"device": "id"},
    fields.Finding: {"number": "number", "kind": "kind"},
    fields.Budget: {"budget": "budget"},
}


def tabulate(result: Fields, tables: type[_Tables]) -> _Tables:
    paths = get_type_hints(tables, include_extras=True)
    return tables({name: _table(result, hint.__metadata__[0].split()) for name, hint in paths.items()})


def _table(result: Fields, path: list[str]) -> Table:
    rows = list(_rows(result, type(result), path, {}))
    columns = next(_rows(_BLANK, type(result), path, {}))
    return {column: [row[column] for row in rows] for column in columns}


class _Blank:
    """Stands for a result with one of everything, to find the columns."""

    def get(self, key: str) -> "_Blank":
        return self

    def items(self) -> Iterable[tuple[str, "_Blank"]]:
        return [("", self)]

    def __iter__(self) -> Iterator["_Blank"]:
        return iter([self])


_BLANK = _Blank()


def _rows(value: Any, kind: Any, path: list[str], owners: _Row, name: str = "") -> Iterator[_Row]:
    """The rows at `path` below a value whose key is `name`."""
    if value is None:
        return
    if get_origin(kind) is list:
        for position, item in enumerate(value):
            numbered = {"process": position} if element(kind) is fields.Process else {}
            yield from _rows(item, element(kind), path, {**owners, **numbered})
    elif not path:
        yield {**owners, **_cells(value, kind, "" if is_fields(kind) else name)}
    else:
        owners = {**owners, **{column: value.get(key) for column, key in _OWNERS.get(kind, {}).items()}}
        key, _, column = path[0].partition(":")
        value, kind = value.get(key), declared(kind)[key]
        if not column:
            yield from _rows(value, kind, path[1:], owners)
            return
        kind = next(iter(declared(kind).values())) if is_fields(kind) else element(kind)
        for label, item in (value or {}).items():
            yield from _rows(item, kind, path[1:], {**owners, column: label}, key)


def _cells(value: Any, kind: Any, column: str) -> _Row:
    """A nested object becomes prefixed columns, and a list of numbers or sentences one text. The rest has tables."""
    if kind in (int, float, str, bool):
        return {column: value}
    if get_origin(kind) is list and not is_fields(element(kind)):
        separator = "\n" if element(kind) is str else ", "
        return {column: separator.join(str(item) for item in value or [] if item is not None)}
    if not is_fields(kind):
        return {}
    value = value or {}
    prefix = column + "_" if column not in ("", "finding") else ""
    cells = {}
    for key, each in declared(kind).items():
        cells.update(_cells(value.get(key), each, prefix + key))
        if kind is fields.Finding and key == "fix":
            site = next(iter(value.get("sites") or [{}]))
            cells.update({prefix + part: site.get(part) for part in ("file", "line", "function")})
    return cells
