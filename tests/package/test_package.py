"""`cmake --install` of $WHYWAIT_TEST_BUILD, moved to an awkward path."""

import os
import unittest

from installation import AWKWARD_NAME, BUILD, Installation, output_of


class Installed(Installation, unittest.TestCase):
    has_recorder = (BUILD / "lib/libwhywait.so").exists()

    @classmethod
    def install(cls):
        output_of(os.environ["WHYWAIT_TEST_CMAKE"], "--install", BUILD, "--prefix", cls.home / "first")
        cls.root = (cls.home / "first").rename(cls.home / AWKWARD_NAME)
        cls.whywait = cls.root / "bin/whywait"


if __name__ == "__main__":
    unittest.main()
