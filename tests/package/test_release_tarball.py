"""The tarball of scripts/release, unpacked into an awkward path."""

import unittest

from installation import AWKWARD_NAME, Release, output_of, released


class Tarball(Release, unittest.TestCase):
    @classmethod
    def install(cls):
        output_of("tar", "-xf", released("whywait-*-linux-x86_64.tar.gz"), "-C", cls.home)
        (unpacked,) = cls.home.iterdir()
        cls.root = unpacked.rename(cls.home / AWKWARD_NAME)
        cls.whywait = cls.root / "bin/whywait"

    def test_holds_the_manual_and_nothing_of_the_wheel(self):
        self.assertEqual(sorted(path.name for path in self.root.iterdir()), ["bin", "lib", "share"])
        self.assertTrue((self.documentation / "docs/building.md").exists())
