import json
import sys

from harness import *


class GpuTest(RecorderTest):
    program = BUILD / "tests" / "gpu" / "gpu_program"
    machine = dict(os.environ)

    def report(self):
        (process,) = json.loads(self.whywait("report", self.output, "--format", "json").out)["processes"]
        return process


def main():
    """Exits with 77, which ctest reports as skipped, where there is no GPU."""
    if subprocess.run([GpuTest.program, "init"]).returncode == 77:
        sys.exit(77)
    unittest.main()
