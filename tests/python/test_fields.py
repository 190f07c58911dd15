"""Holds the declared types and the tables against real results and docs/json.md."""

import json
import lzma
import re
import shutil
import sqlite3
import tempfile
import typing
from contextlib import closing
from pathlib import Path

import whywait
from api_support import ApiTest, unpack_job
from support import HALO, HALO_FIXED, HALO_MPI, RECORDINGS, ROOT, SAMPLES, SHARED
from whywait import _tables, fields
from whywait._objects import Fields

# They are for whywait to read, and are not in every result.
UNDECLARED = {"in_job", "for_peers"}
CLASSES = [whywait.Report, whywait.Diff, whywait.Check] + [
    kind
    for name, kind in vars(fields).items()
    if isinstance(kind, type) and kind.__module__ == fields.__name__ and not name.startswith("_")
]
FAILED_CALL = "UPDATE calls SET result = 700 WHERE start_ns = (SELECT max(start_ns) FROM calls)"

IN_PANDAS = """
import json, sys, pandas, whywait
job, clean = (whywait.report(path) for path in sys.argv[1:])
frames = [{name: pandas.DataFrame(table) for name, table in result.tables.items()} for result in (job, clean)]
print(json.dumps({
    "shapes": [{name: [len(frame), list(frame)] for name, frame in each.items()} for each in frames],
    "busy": frames[0]["streams"].groupby("rank").busy_ns.sum().tolist(),
    "fixes": pandas.DataFrame(job.processes[0].findings).fix.tolist(),
    "sites": len(frames[0]["sites"].merge(frames[0]["findings"], on=["process", "number", "kind"])),
}))
"""

TYPED_SCRIPT = """
from pathlib import Path
import whywait

result = whywait.report(Path("a"), "b", source=["pkg", Path("c")], rank=0)
reveal_type(result.processes[0].findings[0].sites[0].line)
reveal_type(result.processes[0].devices[0].overlap["h2d_d2h"].achieved)
reveal_type(result.tables.streams)
reveal_type(whywait.diff(result, "b").time.before_ns)
reveal_type(whywait.check("a", max_stall={"host_sync": 0.1, "allocation": "2us"}).passed)
result.findings[0].title
whywait.report("a", phase="1")
"""


def real_results(directory):
    yield whywait.report(sorted(SAMPLES.glob("*.slow.sqlite"))[::4], SAMPLES.glob("format1/*"))
    yield whywait.report(SAMPLES / "torch_loader.slow.sqlite", SAMPLES / "torch_sleep.slow.sqlite")
    yield whywait.report(SAMPLES / "rare_stall.slow.sqlite", SAMPLES / "video_pageable.slow.sqlite")
    yield whywait.report(HALO_MPI, rank=1, range="step")
    for name in ["ddp_straggler", "mpi_straggler"]:
        yield whywait.report(unpack_job(name, directory))
    profile = directory / "profile.json"
    profile.write_bytes(lzma.decompress((SAMPLES / "pytorch/torch_pageable.stack.0.json.xz").read_bytes()))
    yield whywait.report(profile)
    with closing(sqlite3.connect(shutil.copyfile(HALO, directory / "failed.sqlite"))) as database:
        database.executescript(FAILED_CALL)
    yield whywait.report(directory / "failed.sqlite")
    for before, after in [
        (HALO, HALO_FIXED),
        (HALO, directory / "failed.sqlite"),
        (RECORDINGS / "torch-clean-1.sqlite", RECORDINGS / "torch-item.sqlite"),
        (SAMPLES / "needed_sync.slow.sqlite", SAMPLES / "needed_sync.tempting.sqlite"),
    ]:
        yield whywait.diff(before, after)
    yield whywait.check(RECORDINGS / "torch-item.sqlite", baseline=RECORDINGS / "torch-clean-1.sqlite")


def departures(value, kind, where, seen):
    """How a value differs from its declared type."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind is typing.Any or (origin is typing.Union and value is None):
        return
    if origin is typing.Union:
        yield from departures(value, arguments[0], where, seen)
    elif type(value) is not (Fields if origin is dict else origin or kind):
        yield f"{where} is {type(value).__name__}, not {kind}"
    elif origin in (list, dict):
        for item in value if origin is list else value.values():
            yield from departures(item, arguments[-1], where, seen)
    elif isinstance(value, Fields):
        seen.add(kind)
        hints = typing.get_type_hints(kind)
        for key in (value.keys() - UNDECLARED) ^ hints.keys():
            yield f"{kind.__name__}.{key} is not {'written' if key in hints else 'declared'}"
        for key in value.keys() & hints.keys():
            yield from departures(value[key], hints[key], f"{kind.__name__}.{key}", seen)


class RealResults(ApiTest):
    @classmethod
    def setUpClass(cls):
        with tempfile.TemporaryDirectory() as directory:
            cls.results = list(real_results(Path(directory)))

    def classes_in(self, results):
        seen = set()
        self.assertEqual({fault for each in results for fault in departures(each, type(each), "", seen)}, set())
        return seen

    def test_every_type_is_met_and_true(self):
        self.assertEqual(self.classes_in(self.results), set(CLASSES))

    def test_the_types_hold_for_imported_traces(self):
        if not SHARED.is_dir():
            self.skipTest("../shared/traces is absent")
        traces = [*SHARED.glob("nsys*.sqlite"), *SHARED.glob("kineto_a100*")]
        self.assertIn(fields.Communication, self.classes_in([whywait.report(traces)]))

    def test_tables_are_flat_and_always_have_the_same_columns(self):
        columns = {}
        for result in self.results:
            for name, table in result.tables.items():
                self.assertEqual(list(table), columns.setdefault((type(result), name), list(table)))
                self.assertEqual(len({len(cells) for cells in table.values()}), 1, name)
                kinds = {type(cell) for cells in table.values() for cell in cells}
                self.assertLessEqual(kinds, {int, float, str, bool, type(None)}, name)


class Declarations(ApiTest):
    def test_the_keys_are_those_of_the_manual(self):
        manual = (ROOT / "docs/json.md").read_text().partition("## Every format at once")[0]
        keys = {key for kind in CLASSES for key in typing.get_type_hints(kind)}
        self.assertEqual(keys - set(re.findall(r"`(\w+)`", manual)), set())
        listed = set(re.findall(r"`(\w+)`", "".join(re.findall(r"(?m)^\|[^|]*", manual))))
        self.assertEqual(listed - keys, UNDECLARED)

    def test_every_list_of_objects_has_a_table(self):
        tables = [_tables.ReportTables, _tables.DiffTables, _tables.CheckTables]
        hints = [hint for each in tables for hint in typing.get_type_hints(each, include_extras=True).values()]
        ends = {hint.__metadata__[0].split()[-1] for hint in hints}
        for kind in set(CLASSES) - {fields.FindingChanges, fields.SiteChanges}:
            for key, hint in typing.get_type_hints(kind).items():
                if "list[whywait." in str(hint):
                    self.assertIn(key, ends, kind)

    def test_the_manual_lists_every_table(self):
        named = set(re.findall(r"`(\w+)`", (ROOT / "docs/python.md").read_text()))
        for tables in [_tables.ReportTables, _tables.DiffTables, _tables.CheckTables]:
            self.assertEqual({name.removeprefix("steady_") for name in typing.get_type_hints(tables)} - named, set())

    def test_a_type_checker_knows_the_fields(self):
        mypy = self.tool("WHYWAIT_TEST_MYPY", "bin/mypy")
        self.environment["MYPYPATH"] = self.environment.pop("PYTHONPATH")
        said = self.run_program([mypy, "--strict", self.write("script.py", TYPED_SCRIPT)], status=1)[0]
        self.assertEqual(
            re.findall(r'Revealed type is "(.*)"', said.replace("builtins.", "")),
            ["int | None", "float | None", "dict[str, list[Any]]", "int", "bool"],
        )
        self.assertEqual(re.findall(r"error: .*\[(.*)\]", said), ["attr-defined", "arg-type"])


class Tables(ApiTest):
    def rows(self, table, *columns):
        return list(zip(*(table[column] for column in columns)))

    def test_rows_say_whose_they_are(self):
        job = whywait.report(unpack_job("halo_overlap", self.directory))
        streams = [
            (at, process.rank, process.pid, device.id, stream.id, stream.busy_ns)
            for at, process in enumerate(job.processes)
            for device in process.devices
            for stream in device.steady.streams
        ]
        self.assertEqual({row[1] for row in streams}, {0, 1})
        columns = ["process", "rank", "pid", "device", "id", "busy_ns"]
        self.assertEqual(self.rows(job.tables.steady_streams, *columns), streams)
        self.assertEqual(self.rows(job.tables.job_findings, "ranks", "fix")[0], ("0, 1", job.findings[0].fix))

    def test_nested_keys_become_columns(self):
        result = whywait.report(HALO)
        process, tables = result.processes[0], result.tables
        finding, device = process.findings[0], process.devices[0]
        self.assertEqual(self.rows(tables.findings, "gain_ns", "line")[0], (finding.gain_ns, finding.sites[0].line))
        self.assertEqual(tables.processes["verdict_bound"], [process.verdict.bound])
        self.assertEqual(tables.devices["steady_operations_copy"], [device.steady.operations.copy])
        self.assertEqual(dict(self.rows(tables.stalls, "cause", "stalls_ns")), device.stalls_ns)
        self.assertIn(("h2d", device.transfers["h2d"].bytes), self.rows(tables.transfers, "direction", "bytes"))

    def test_diff_and_check(self):
        changes = whywait.diff(HALO, HALO_FIXED).tables.findings
        self.assertEqual(self.rows(changes, "state", "before_kind", "after_kind")[0], ("gone", "raise_priority", None))
        check = whywait.check(RECORDINGS / "torch-item.sqlite", baseline=RECORDINGS / "torch-clean-1.sqlite")
        sites = [(budget.budget, site.line) for budget in check.budgets for site in budget.sites]
        self.assertTrue(sites)
        self.assertEqual(self.rows(check.tables.sites, "budget", "line"), sites)

    def test_pandas_takes_them(self):
        python = self.tool("WHYWAIT_TEST_PANDAS", "bin/python3")
        traces = unpack_job("halo_overlap", self.directory)
        seen = json.loads(self.run_program([python, "-W", "error", "-c", IN_PANDAS, traces, HALO_FIXED])[0])
        job = whywait.report(traces)
        for shapes, result in zip(seen["shapes"], [job, whywait.report(HALO_FIXED)]):
            for name, table in result.tables.items():
                self.assertEqual(shapes[name], [len(next(iter(table.values()))), list(table)])
        self.assertEqual(seen["shapes"][1]["collectives"][0], 0)
        self.assertEqual(seen["busy"], [sum(s.busy_ns for s in each.devices[0].streams) for each in job.processes])
        self.assertEqual(seen["fixes"], [finding.fix for finding in job.processes[0].findings])
        self.assertEqual(seen["sites"], len(job.tables.sites["line"]))
