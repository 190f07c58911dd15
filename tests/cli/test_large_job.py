import re

from simulated import LATE_US, TRANSFER_US, write_job
from support import CommandTest, flat


class LargeSimulatedJob(CommandTest):
    def test_256_ranks_with_disagreeing_clocks_give_one_report(self):
        # Launches this slow are worth a graph once the profiler's cost is out of them.
        write_job(self.directory / "job", 256, steps=6, late=lambda rank, step: rank == 137, launch_us=15)
        result = self.json("report", "job")
        self.assertEqual([process["rank"] for process in result["processes"]], list(range(256)))
        job = result["job"]
        self.assertEqual(job["straggler"]["ranks"], [137])
        self.assertRegex(job["straggler"]["text"], r"runs kernels for (79|80)\d us longer")
        (collective,) = job["collectives"]
        self.assertAlmostEqual(collective["transfer_ns"] / collective["count"], TRANSFER_US * 1e3, delta=5e3)
        self.assertAlmostEqual(collective["waiting_ns"] / collective["count"], LATE_US * 1e3 * 255 / 256, delta=10e3)
        self.assertEqual((collective["often_last"], collective["last_share"]), (137, 1))
        self.assertEqual([len(finding["ranks"]) for finding in job["findings"]], [256])

        text = self.whywait("report", self.write("job.json", self.whywait("report", "job", "--format", "json")))
        self.assertEqual(len(re.findall(r"^ +\d+ +0 +\d", text, re.MULTILINE)), 256)
        self.assertIn("all 256 ranks", flat(text))
        self.assertIn("The straggler is rank 137.", text)
        self.assert_fits_a_terminal(text)
