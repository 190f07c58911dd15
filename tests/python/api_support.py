"""Calls the package from a directory of the test's own, in this Python or another."""

import os
import shutil
import tarfile
from pathlib import Path
from unittest import mock

import whywait
from support import SAMPLES, CommandTest

PACKAGES = Path(whywait.__file__).absolute().parents[1]
HOSTILE = "</iframe></pre>\"'><img src=x>&amp;"
RENAME = "UPDATE strings SET text = '{}' WHERE text = 'step' OR text LIKE '%interior%';".format(
    HOSTILE.replace("'", "''")
)


def unpack_job(name, directory):
    """Gives the directory of its traces."""
    with tarfile.open(SAMPLES / f"jobs/{name}.tar.xz") as archive:
        for member in archive:
            if member.isfile():
                path = directory / name / member.name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(archive.extractfile(member).read())
    return directory / name


class ApiTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.environment.update(PYTHONPATH=str(PACKAGES), PYTHONDONTWRITEBYTECODE="1", HOME=str(self.directory))
        self.patch(mock.patch.dict(os.environ, self.environment))
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.directory)

    def patch(self, patcher):
        self.addCleanup(patcher.stop)
        return patcher.start()

    def tool(self, variable, path):
        """A program that scripts/install-test-tools installs."""
        program = shutil.which(Path(os.environ.get(variable, "/nonexistent"), path))
        return program or self.skipTest(f"there is no {path} under ${variable}")
