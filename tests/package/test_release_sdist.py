"""Builds from the sdist with pip as far as the launcher, which shows what the build finds and what it says otherwise.

`scripts/check-builds pip` compiles the rest.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path

from installation import SOURCE, released
from wheelhouse import lay_out_headers

SDIST = released("whywait-*.[0-9].tar.gz")
NO_TOOLKIT = ["-DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON"]
NO_LIBRARIES = ["-DWHYWAIT_RECORDER=OFF", "-DCMAKE_IGNORE_PATH=/usr/include"]


class Sdist(unittest.TestCase):
    def setUp(self):
        self.directory = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.directory)

    def build(self, settings, status=0, **environment):
        """Returns what pip said, on one line."""
        options = [f"build-dir={self.directory}/build", "build.targets=whywait_launcher", "install.components=launcher"]
        options += [f"cmake.args={setting}" for setting in settings]
        command = [sys.executable, "-m", "pip", "wheel", "--no-index", "--no-cache-dir", "--no-build-isolation", SDIST,
                   *(f"-C{option}" for option in options)]
        result = subprocess.run(command, cwd=self.directory, env={"PATH": "/usr/bin:/bin", **environment},
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.assertEqual(result.returncode, status, result.stdout)
        return " ".join(result.stdout.split())

    def test_leaves_out_tests_recordings_and_images(self):
        with tarfile.open(SDIST) as sdist:
            names = [name.partition("/")[2] for name in sdist.getnames()]
        self.assertIn("python/whywait/__main__.py", names)
        for name in names:
            self.assertNotRegex(name, r"^(tests|bench|build)|node_modules|\.(sqlite|png|pyc)$")

    def test_takes_headers_from_nvidias_wheels_and_gets_a_plain_tag(self):
        packages = self.directory / "packages"
        lay_out_headers(Path(os.environ["WHYWAIT_TEST_CUDA_HEADERS"]), packages)
        self.build([*NO_TOOLKIT, f"-DCMAKE_PREFIX_PATH={packages}"])
        commands = json.loads((self.directory / "build/compile_commands.json").read_text())
        (recorder,) = (entry["command"] for entry in commands if "whywait_injector.dir" in entry["file"])
        self.assertIn(f"{packages}/nvidia/cuda_cupti/include", recorder)
        (wheel,) = self.directory.glob("*.whl")
        self.assertTrue(wheel.name.endswith("-py3-none-linux_x86_64.whl"), wheel)

    def test_never_drops_the_recorder_unasked(self):
        self.assertIn("pip install nvidia-cuda-cupti-cu12", self.build(NO_TOOLKIT, status=1))
        self.build([*NO_TOOLKIT, "-DWHYWAIT_RECORDER=OFF"])

    def test_an_editable_install_says_what_to_do_instead(self):
        command = [sys.executable, "-m", "pip", "install", "--dry-run", "--no-index", "--no-build-isolation"]
        result = subprocess.run([*command, "--editable", SOURCE], capture_output=True, text=True)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("PYTHONPATH=build/python", result.stderr)

    def test_names_the_missing_libraries(self):
        # /usr/local may have a micromamba.
        said = self.build([*NO_LIBRARIES, "-DCMAKE_IGNORE_PREFIX_PATH=/usr/local"], status=1)
        self.assertIn("sudo apt-get install libcli11-dev libdw-dev", said)
        self.assertIn("Without root, put micromamba, mamba or conda on PATH", said)

    def test_takes_missing_libraries_from_conda_forge(self):
        self.build(NO_LIBRARIES, **os.environ)
        cache = (self.directory / "build/CMakeCache.txt").read_text()
        for library in ("sqlite3", "z", "dw", "elf", "lzma", "bz2", "zstd"):
            self.assertIn(f"{library}_ARCHIVE:FILEPATH={self.directory}/build/libraries/lib/lib{library}.a", cache)
