"""What must hold of whywait however it was installed, used as its recipient would: without root or any environment."""

import json
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["WHYWAIT_TEST_BUILD"])
GLIBC = re.compile(r"lib(c|m|dl|rt|pthread)\.so\.\d|ld-linux-.*")
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
AWKWARD_NAME = "my tools (café) [1]{a,b}"


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def released(pattern):
    """A file that scripts/release made."""
    (path,) = Path(os.environ["WHYWAIT_TEST_DIST"]).glob(pattern)
    return path


class Installation:
    """A test case's install() sets `root`, which holds bin/, lib/ and share/, and the command `whywait`."""

    has_recorder = True

    @classmethod
    def setUpClass(cls):
        cls.home = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.home)
        cls.home.chmod(0o777)
        cls.install()
        cls.binaries = ["bin/whywait"] + (["bin/whywait-probe", "lib/libwhywait.so"] if cls.has_recorder else [])
        cls.documentation = cls.root / "share/doc/whywait"
        cls.recording = shutil.copy(SOURCE / "tests/recordings/halo.slow.sqlite", cls.home)
        os.chmod(cls.recording, 0o644)

    def new_directory(self):
        directory = Path(tempfile.mkdtemp(dir=self.home))
        directory.chmod(0o777)
        return directory

    def as_user(self, *command, status=0, **environment):
        result = subprocess.run(command, cwd=self.home, env=environment, capture_output=True, text=True, **NOBODY)
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def report(self, trace, whywait=None, **environment):
        command = [*(whywait or [self.whywait]), "report", trace, "--format", "json"]
        return json.loads(self.as_user(*command, **environment).stdout)["processes"][0]

    def assert_reports(self, *whywait, **environment):
        self.assertEqual(self.report(self.recording, whywait, **environment)["findings"][0]["cause"], "sm_capacity")

    def standin(self):
        """A copy of the program that stands in for a CUDA one, where an ordinary user can read it."""
        if not (BUILD / "tests/standin/standin_program").exists():
            self.skipTest("the stand-in for CUDA is not built")
        directory = self.new_directory()
        for name in ("standin_program", "libcuda.so.1", "libcupti.so.13"):
            shutil.copy(BUILD / "tests/standin" / name, directory)
        return directory

    def test_holds_the_binaries_and_the_licences(self):
        found = {str(path.relative_to(self.root)) for path in self.root.glob("[bl]i[nb]/*")}
        self.assertEqual(found, set(self.binaries))
        self.assertIn("Apache License", (self.documentation / "LICENSE").read_text())
        self.assertIn("libdw", (self.documentation / "THIRD_PARTY.md").read_text())

    def test_needs_no_library_but_glibc(self):
        for binary in self.binaries:
            needed = re.findall(r"\(NEEDED\).*\[(.*)\]", output_of("readelf", "-d", self.root / binary))
            self.assertIn("libc.so.6", needed)
            self.assertEqual([name for name in needed if not GLIBC.fullmatch(name)], [], binary)

    def test_the_recorder_exports_only_its_entry_points(self):
        if not self.has_recorder:
            self.skipTest("built without CUDA")
        symbols = output_of("nm", "-D", "--defined-only", self.root / "lib/libwhywait.so").split()[2::3]
        hooks = sorted(name for name in symbols if not name.startswith("whywait_"))
        self.assertEqual(hooks, ["InitializeInjection", "InitializeInjectionNvtx2", "InitializeInjectionNvtxExtension"])

    def test_reports(self):
        self.assertRegex(self.as_user(self.whywait, "--version").stdout, r"^whywait \d+\.\d+\.\d+\n$")
        self.assert_reports(self.whywait)

    def test_help_keeps_the_layout_of_its_examples(self):
        overview = self.as_user(self.whywait, "--help").stdout
        self.assertIn("\n\nExamples:\n  whywait run -- ./app args        record", overview)
        self.assertIn("\n  whywait run -- ./app args\n", self.as_user(self.whywait, "run", "--help").stdout)

    def test_records_when_started_through_a_link(self):
        standin = self.standin()
        link = standin / "whywait"
        link.symlink_to(self.whywait)
        program = [standin / "standin_program", "init", "launch", "25", "exit", "3"]
        self.as_user(link, "run", "-o", standin / "traces", "--", *program, status=3, LD_LIBRARY_PATH=standin)
        self.assertEqual(self.report(standin / "traces")["devices"][0]["operations"]["kernel"], 25)

    def test_the_probe_asks_for_the_driver_alone(self):
        said = self.as_user(self.whywait, "probe", status=2, LD_LIBRARY_PATH=self.standin()).stderr
        self.assertIn("this NVIDIA driver is too old", said)


class Release(Installation):
    """What holds besides for the binaries of scripts/release."""

    def test_names_no_symbol_newer_than_glibc_2_28_and_no_search_path(self):
        for binary in {self.whywait, *(self.root / name for name in self.binaries)}:
            listing = output_of("readelf", "--version-info", "--dynamic", binary)
            self.assertLessEqual(max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", listing))), 28, binary)
            self.assertNotRegex(listing, r"GLIBC_[A-Z]|\(R(UN)?PATH\)")

    def test_runs_on_glibc_2_28(self):
        glibc = self.new_directory()
        for library in Path(os.environ["WHYWAIT_TEST_SYSROOT"], "lib64").iterdir():
            if GLIBC.fullmatch(library.name):
                shutil.copy(library, glibc)
        old = [glibc / "ld-linux-x86-64.so.2", "--library-path", glibc]
        whywait = self.root / "bin/whywait"
        self.assertIn("version 2.28", self.as_user(*old, glibc / "libc.so.6").stdout)
        self.assertEqual(self.report(self.recording, [*old, whywait]), self.report(self.recording))
        # The loader splits LD_PRELOAD at spaces, and only complains of a library that it cannot load.
        preload = os.path.relpath(shutil.copy(self.root / "lib/libwhywait.so", glibc), self.home)
        self.assertEqual(self.as_user(*old, whywait, "--version", LD_PRELOAD=preload, LD_BIND_NOW="1").stderr, "")

    def test_carries_what_the_libraries_licences_ask_for(self):
        notices = self.documentation / "third-party"
        for library in ("bzip2", "cli11", "elfutils", "fmt", "liblzma", "rapidjson", "spdlog", "zlib", "zstd"):
            self.assertTrue(any((notices / library).iterdir()), library)
        self.assertIn("LESSER GENERAL PUBLIC LICENSE", (notices / "elfutils/COPYING-LGPLV3").read_text())
        self.assertIn("GNU GENERAL PUBLIC LICENSE", (notices / "elfutils/COPYING-GPLV3").read_text())
        with tarfile.open(notices / "whywait-source.tar.gz") as source:
            self.assertIn("analyzer/cli/main.cpp", [name.partition("/")[2] for name in source.getnames()])
