"""The size and the clocks of the Perfetto export, on simulated jobs."""

import json

from simulated import write_job
from support import WHYWAIT, CommandTest

LIMIT = 160_000_000


class Export(CommandTest):
    def test_it_keeps_to_its_size_whatever_a_slice_takes(self):
        """The ranks share the limit, so a small trace among 200 can overrun its part."""
        kernel = {"ph": "X", "cat": "kernel", "name": "k", "pid": 0, "tid": 7, "ts": 1, "dur": 1}
        annotation = {"ph": "X", "cat": "user_annotation", "name": "n" * 3000, "pid": 1, "tid": 1, "dur": 1}
        for large in [
            [event | {"ts": 2 * at + 1} for at in range(500) for event in (kernel, annotation)],
            [kernel] + [annotation | {"ts": 1, "tid": thread} for thread in range(500)],
        ]:
            for rank in range(200):
                info = {"rank": rank, "world_size": 200}
                self.write(f"{rank}.json", json.dumps({"distributedInfo": info, "traceEvents": [kernel] if rank else large}))
            out, err = self.run_program([WHYWAIT, "report", ".", "--format", "perfetto"])
            events = json.loads(out)["traceEvents"]
            named = sum(len(event["name"]) for event in events if event.get("cat") == "range")
            self.assertTrue(LIMIT / 200 / 4 < named < LIMIT / 200, named)
            self.assertIn("left out", err)

    def test_ranks_on_hosts_whose_clocks_differ_are_lined_up(self):
        write_job(self.directory / "job", 9, steps=6)
        events = json.loads(self.whywait("report", "job", "--format", "perfetto"))["traceEvents"]
        ends = {event["pid"]: event["ts"] + event["dur"] for event in events if event.get("cat") == "collective"}
        self.assertEqual(len(ends), 9)
        self.assertLess(max(ends.values()) - min(ends.values()), 10)
