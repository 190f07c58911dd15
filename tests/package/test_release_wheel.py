"""The wheel of scripts/release, installed in each of pip's ways. NVIDIA's wheels are simulated with the stand-in."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys
import unittest
import zipfile
from pathlib import Path

from installation import AWKWARD_NAME, SOURCE, Release, output_of, released

# The one Python that any user can run.
SYSTEM_PYTHON = "/usr/bin/python3"
WHEEL = released("whywait-*-py3-none-manylinux_2_28_x86_64.whl")
START_CUDA = "import ctypes; cuda = ctypes.CDLL('libcuda.so.1'); cuda.standin_init()"
LAUNCH = "cuda.standin_launch(b'work', ctypes.c_size_t(0), ctypes.c_uint64(25))"


def pip(python, *arguments, **environment):
    command = [sys.executable, "-m", "pip", "--python", python, "--quiet", *arguments]
    settings = {"PIP_NO_INDEX": "1", "PIP_NO_CACHE_DIR": "1", "PIP_ROOT_USER_ACTION": "ignore", "PIP_COMPILE": "0"}
    subprocess.run(command, check=True, env=settings | environment)


def make_environment(directory, python=SYSTEM_PYTHON):
    output_of(python, "-m", "venv", "--without-pip", directory)
    return directory / "bin/python"


def running_native_program(whywait):
    return lambda standin: [whywait, "run", "--", standin / "standin_program", "init", "launch", "25"]


def files_in(directory):
    return sorted(directory.rglob("*"))


class Wheel(Release, unittest.TestCase):
    @classmethod
    def install(cls):
        environment = cls.home / AWKWARD_NAME
        cls.python = make_environment(environment)
        pip(cls.python, "install", WHEEL)
        (cls.root,) = environment.glob("lib/*/site-packages/whywait")
        cls.whywait = environment / "bin/whywait"

    def test_holds_the_whole_package_and_no_manual(self):
        with zipfile.ZipFile(WHEEL) as wheel:
            names = wheel.namelist()
        sources = {f"whywait/{path.name}" for path in (SOURCE / "python/whywait").iterdir() if path.is_file()}
        self.assertLessEqual(sources | {"whywait/py.typed"}, set(names))
        self.assertEqual([name for name in names if "/docs/" in name or "__pycache__" in name], [])

    def test_has_the_version_of_its_command_and_no_dependencies(self):
        query = "from importlib.metadata import *; print('whywait', version('whywait'), *requires('whywait') or [])"
        self.assertEqual(self.as_user(self.python, "-c", query).stdout, self.as_user(self.whywait, "--version").stdout)

    def test_reports_from_python(self):
        self.assert_reports(self.python, "-m", "whywait")
        self.as_user(self.python, "-m", "whywait", "report", "absent.sqlite", status=2)
        printed = self.as_user(self.python, "-c", f"import whywait; print(whywait.report({self.recording!r}))")
        self.assertIn("[sm_capacity]", printed.stdout)

    def test_leaves_the_programs_variables_and_signals_as_the_command_does(self):
        def inherited(*whywait, **environment):
            program = ["/usr/bin/env", "--list-signal-handling", "/usr/bin/env"]
            result = self.as_user(*whywait, "run", "-o", self.home / "none", "--", *program, **environment)
            lines = result.stdout.splitlines() + [line for line in result.stderr.splitlines() if "IGNORE" in line]
            return sorted(line for line in lines if not line.startswith("WHYWAIT_INVOCATION="))

        for environment in ({}, {"LC_CTYPE": "C", "EMPTY": "", "odd.name": "a=b"}):
            expected = inherited(self.root / "bin/whywait", **environment)
            self.assertLessEqual({f"{name}={value}" for name, value in environment.items()}, set(expected))
            self.assertEqual(inherited(self.whywait, **environment), expected)
            self.assertEqual(inherited(self.python, "-m", "whywait", **environment), expected)
        self.assertIn("PIPE       (13): IGNORE", inherited("/usr/bin/env", "--ignore-signal=PIPE", self.whywait))

    def assert_records_with_cupti_from(self, packages, command_for):
        """command_for(standin) launches 25 kernels while it records."""
        for place in ("cu13/lib/libcupti.so.13", "cuda_cupti/lib/libcupti.so.12"):
            with self.subTest(place):
                standin = self.standin()
                cupti = packages / "nvidia" / place
                cupti.parent.mkdir(parents=True)
                shutil.move(standin / "libcupti.so.13", cupti)
                try:
                    self.as_user(*command_for(standin), LD_LIBRARY_PATH=standin, WHYWAIT_OUTPUT=standin / "traces")
                finally:
                    shutil.rmtree(packages / "nvidia")
                (trace,) = (standin / "traces").glob("*.sqlite")
                with contextlib.closing(sqlite3.connect(trace)) as database:
                    process = dict(database.execute("SELECT * FROM process"))
                self.assertEqual(Path(process["cupti_path"]).resolve(), cupti)
                self.assertEqual(self.report(trace)["devices"][0]["operations"]["kernel"], 25)

    def test_records_a_native_program_with_the_cupti_of_nvidias_wheels(self):
        self.assert_records_with_cupti_from(self.root.parent, running_native_program(self.whywait))

    def test_records_a_script_with_the_cupti_of_nvidias_wheels(self):
        command = [self.whywait, "run", "--", self.python, "-c", f"{START_CUDA}; {LAUNCH}"]
        self.assert_records_with_cupti_from(self.root.parent, lambda _: command)

    def test_records_a_block_with_the_cupti_of_nvidias_wheels(self):
        script = f"{START_CUDA}; {LAUNCH}; import whywait\nwith whywait.record(): {LAUNCH}"
        self.assert_records_with_cupti_from(self.root.parent, lambda _: [self.python, "-c", script])

    def test_installs_with_target(self):
        target = self.new_directory() / AWKWARD_NAME
        pip(self.python, "install", "--target", target, WHEEL)
        self.assert_reports(target / "bin/whywait")
        self.assert_reports(SYSTEM_PYTHON, "-m", "whywait", PYTHONPATH=target)
        self.assert_records_with_cupti_from(target, running_native_program(target / "bin/whywait"))

    def test_installs_with_user_beside_another_pythons_older_copy(self):
        base = self.new_directory()
        for version in ("3.0", "3.99"):
            older = base / f"lib/python{version}/site-packages/whywait/_installation.py"
            older.parent.mkdir(parents=True)
            older.touch()
            os.utime(older, (1, 1))
        pip(SYSTEM_PYTHON, "install", "--user", "--break-system-packages", "--no-warn-script-location", WHEEL,
            PYTHONUSERBASE=base)
        self.assert_reports(base / "bin/whywait")
        self.assert_reports(SYSTEM_PYTHON, "-m", "whywait", PYTHONUSERBASE=base)

    def test_uninstalls_without_a_trace(self):
        environment = self.new_directory()
        python = make_environment(environment)
        before = files_in(environment)
        pip(python, "install", WHEEL)
        output_of(python, "-m", "whywait", "--version")
        pip(python, "uninstall", "--yes", "whywait")
        self.assertEqual(files_in(environment), before)

    def test_says_when_the_package_is_gone(self):
        launcher = shutil.copy(self.whywait, self.new_directory())
        self.assertIn("no Python package named whywait", self.as_user(launcher, "--version", status=2).stderr)

    def test_says_when_the_recorder_was_not_built(self):
        packages = self.new_directory()
        shutil.copytree(self.root, packages / "whywait", ignore=shutil.ignore_patterns("lib", "share"))
        script = "from whywait._installation import recorder; recorder()"
        said = self.as_user(SYSTEM_PYTHON, "-c", script, status=1, PYTHONPATH=packages).stderr
        self.assertRegex(said, r"Error: .*libwhywait.so is missing: this whywait was built without the recorder")

    @unittest.skipUnless("WHYWAIT_TEST_PYTHONS" in os.environ, "scripts/install-test-tools has not been run")
    def test_serves_the_oldest_python_and_the_newest(self):
        for version in ("3.9", "3.14t", "3.15"):
            with self.subTest(version):
                environment = self.new_directory()
                python = make_environment(environment, Path(os.environ["WHYWAIT_TEST_PYTHONS"], version, "bin/python"))
                # Today's pip does not run on the oldest.
                output_of(python, "-m", "ensurepip")
                output_of(python, "-m", "pip", "install", "--no-index", "--quiet", WHEEL)
                self.assert_reports(environment / "bin/whywait")
                self.assertIn("[sm_capacity]", output_of(python, "-m", "whywait", "report", self.recording))
