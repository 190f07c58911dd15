"""What users hand to whywait besides a clean trace. The traces of other tools are simulated, after their writers' code."""

import bz2
import gzip
import io
import json
import lzma
import os
import resource
import signal
import subprocess
import tarfile
import zipfile

from simulated import write_job
from support import FAULTS, HALO, HALO_FIXED, HALO_MPI, WHYWAIT, CommandTest, flat, needs_faults

NAMED = {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "/device:GPU:0"}}
SLICE = {"ph": "X", "name": "fusion", "pid": 1, "tid": 7, "ts": 1, "dur": 2}
TENSORFLOW = json.dumps({"traceEvents": [NAMED, SLICE | {"cat": "Op"}]})
JAX = json.dumps({"displayTimeUnit": "ns", "metadata": {"highres-ticks": True}, "traceEvents": [NAMED, SLICE, {}]})
CHROME = json.dumps([SLICE | {"cat": "FEE"}])


def zipped():
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a.json", "{}")
    return packed.getvalue()


def tarred(mode):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode=mode) as archive:
        archive.addfile(tarfile.TarInfo("[a].json"))
    return packed.getvalue()


FOREIGN = [
    ("timeline.json", TENSORFLOW, "TensorFlow timeline"),
    ("host.trace.json.gz", gzip.compress(JAX.encode()), "JAX or TensorFlow profiler"),
    ("viztracer.trace.json", CHROME, "not from torch.profiler"),
    ("host.xplane.pb", b"\n\x80\x02", "xplane.pb"),
    ("planes", b"\n{\x08\x01\x12\t/host:CPU", "xplane.pb"),
    ("a.pftrace", b"\n\x04\x32\x02\x08\x01", "Perfetto protobuf"),
    ("packets", b"\n[\x32\x02\x08\x01", "such as a Perfetto trace"),
    ("a.zip", zipped(), "zip archive; unpack it first with: unzip a.zip"),
    ("a.json.xz", lzma.compress(b"{}"), "xz -dk a.json.xz"),
    ("a.json.bz2", bz2.compress(b"{}"), "bzip2 -dk"),
    ("a.json.zst", b"\x28\xb5\x2f\xfd\x04\x58", "zstd -d"),
    ("a.tar", tarred("w"), "tar -xf"),
    ("a.tgz", tarred("w:gz"), "tar -xf"),
    ("a.tar.xz", tarred("w:xz"), "tar -xf"),
    ("a.nsys-rep", "NVIDIA Tegra Profiler Report", "nsys export"),
    ("metrics.json", '{"step": 1}\n{"step": 2}\n', "not valid JSON"),
    ("log.json.gz", gzip.compress(b'{"format": "text"}'), "no traceEvents"),
]


def reversed_keys(value):
    if isinstance(value, dict):
        return {key: reversed_keys(value[key]) for key in reversed(value)}
    return list(map(reversed_keys, value)) if isinstance(value, list) else value


def ways_to_save(document):
    text = json.dumps(document)
    return {
        "gzipped.json.gz": gzip.compress(text.encode()),
        "sorted.json": json.dumps(document, sort_keys=True, indent=8),
        "reversed.json.gz": gzip.compress(json.dumps(reversed_keys(document)).encode("utf-8-sig")),
        "wide.json": text.encode("utf-16"),
        "doubles.json": json.dumps(json.loads(text, parse_int=float)),
    }


class Inputs(CommandTest):
    def test_other_files_are_named_with_what_to_do(self):
        for name, content, words in FOREIGN:
            self.assert_refused(["report", self.write(name, content)], name, words)
        self.assert_refused(["report", "-"], "standard input", "save it to a file")
        self.assert_refused(["report", "/dev/null"], "pipe or a device", "save it to a file")
        self.assert_refused(["report", HALO, "-o", "timeline.json"], "holds a trace")
        self.copy(os.devnull, "old/a.nvvp", "CREATE TABLE StringTable (value)")
        self.assert_refused(["report", "old"], "nvprof")
        (self.directory / "logs/plugins/profile").mkdir(parents=True)
        self.assert_refused(["report", "logs"], "JAX or TensorFlow profiler")

    def test_nothing_that_lies_beside_the_traces_changes_a_report_or_a_check(self):
        self.copy(HALO, "t/a.sqlite")
        clean = self.json("report", "t")
        for form in ["text", "markdown"]:
            self.whywait("report", "t", "--format", form, "-o", f"t/{form}.json")
        for form in ["json", "html", "perfetto", "perfetto"]:
            self.whywait("report", "t", "--format", form, "-o", f"t/{form}.trace.json")
        self.whywait("diff", "t", HALO_FIXED, "--format", "json", "-o", "t/diff.json")
        self.whywait("check", "--init", "t", "--budgets", "t/budgets.json")
        self.write("t/commented.json", '{"budget_format": 1, // ours\n}')
        for name in ["json.trace.json", "perfetto.trace.json"]:
            self.write(f"t/{name}.gz", gzip.compress((self.directory / "t" / name).read_bytes()))
        self.copy(os.devnull, "t/people.sqlite", "CREATE TABLE people (name)")
        self.run_program(["sh", "-c", "whywait report t --format json > t/redirected.trace.json"])
        self.assertEqual(json.loads((self.directory / "t/redirected.trace.json").read_text()), clean)
        for name, content, _ in FOREIGN:
            self.write(f"t/{name}", content)
        crowded = self.json("report", "t")
        self.assertEqual(crowded | {"notes": []}, clean)
        self.assertRegex(" ".join(crowded["notes"]), "^Skipped, with 8 more: t.a.nsys-rep")
        self.whywait("check", "t", "--budgets", "t/budgets.json")
        for name, words in [("perfetto.trace", "own Perfetto export"), ("diff", "diff or check"), ("budgets", "--budgets")]:
            self.assert_refused(["report", f"t/{name}.json"], words)
        self.write("t/cut.json", '{"schemaVersion": 1, "traceEvents": [')
        self.assert_refused(["check", "t", "--budgets", "t/budgets.json"], "cut.json is truncated")

    def test_results_and_budgets_are_read_however_they_were_saved(self):
        result = self.json("report", HALO_MPI)
        expected = self.whywait("report", self.write("plain.json", json.dumps(result)))
        for name, content in (ways_to_save(result) | {"more.json": json.dumps({"commit": "abc"} | result)}).items():
            (self.directory / name[:4]).mkdir()
            self.assertEqual(self.whywait("report", self.write(f"{name[:4]}/{name}", content)), expected, name)
            self.assertEqual(self.whywait("report", name[:4]), expected, name)
        self.whywait("check", "--init", HALO_FIXED)
        expected = self.json("check", HALO, status=1)
        for name, content in ways_to_save(json.loads((self.directory / "whywait-budgets.json").read_text())).items():
            verdicts = self.json("check", HALO, "--budgets", self.write(name, content), status=1)
            self.assertEqual(verdicts, expected, name)
        cut = gzip.compress(json.dumps(result).encode())[:-99]
        self.assert_refused(["report", self.write("cut.json.gz", cut)], "truncated gzip")

    def test_a_rank_counts_wherever_its_file_states_it(self):
        write_job(self.directory / "job", 4, steps=3)
        expected = self.json("report", "job")["job"]
        for number, path in enumerate(sorted((self.directory / "job").iterdir())):
            text = json.dumps(reversed_keys(json.loads(path.read_text()))).encode()
            path.write_bytes(gzip.compress(text) if number % 2 else text)
        self.assertEqual(self.json("report", "job")["job"], expected)

    def test_a_signal_while_writing_leaves_no_file(self):
        def limit_files():  # The one signal that is sure to come in the middle of a write.
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

        trace = self.copy(HALO, "a.sqlite")
        done = subprocess.run([WHYWAIT, "report", trace, "-o", "out"], cwd=self.directory, preexec_fn=limit_files)
        self.assertEqual((done.returncode, os.listdir(self.directory)), (-signal.SIGXFSZ, [trace]))

    @needs_faults
    def test_a_profilers_channels_show_a_shared_queue(self):
        (process,) = self.json("report", FAULTS / "simulated" / "kineto_channels.json.gz")["processes"]
        self.assertEqual(process["findings"][0]["cause"], "shared_channel")

    @needs_faults
    def test_a_name_that_demangles_exponentially_stays_short(self):
        self.assertIn("eval", flat(self.whywait("explain", FAULTS / "simulated" / "nested_template.sqlite", "eval")))
