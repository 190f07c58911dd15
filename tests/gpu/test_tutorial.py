"""docs/tutorial.md, followed on a GPU."""

from gpu_harness import *
from test_frameworks import needs

sys.path.append(str(SOURCE / "tests/cli"))
import tutorial


class Tutorial(GpuTest):
    @needs("torch")
    def test_each_change_is_the_first_finding_and_keeps_the_loss(self):
        losses, firsts, overlaps = set(), [], []
        for (*arguments, _, script), program in tutorial.runs():
            (self.directory / script).write_text(program)
            losses.add(self.whywait(*arguments, sys.executable, script).out)
            self.output = arguments[arguments.index("-o") + 1]
            process = self.report()
            firsts.append([finding["cause"] for finding in process["findings"][:1]])
            overlaps.append(process["devices"][0]["steady"]["overlap"]["copy_compute"]["achieved"] > 0.5)
        self.assertEqual((len(losses), firsts[:2], overlaps), (1, [["pageable_copy"], ["stream_order"]], [False, False, True]))


if __name__ == "__main__":
    main()
