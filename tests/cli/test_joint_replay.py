"""Simulated jobs whose answers are known, since the simulation can run the mended program."""

import collections
import json
import re

from simulated_jobs import SLEEP_LINE, data_parallel, pipeline_parallel, step_us, tensor_parallel, write_job
from support import HALO, CommandTest, flat

SHAPES = {"data": (data_parallel, 8), "tensor": (tensor_parallel, 8), "pipeline": (pipeline_parallel, 4)}


class SimulatedJobs(CommandTest):
    def job(self, program, ranks, name="job", **options):
        write_job(self.directory / name, program, ranks, **options)
        return self.json("report", name)["job"]

    def assert_gain(self, predicted, slow, mended, ranks):
        real = 1 - step_us(mended, ranks) / step_us(slow, ranks)
        self.assertGreater(real, 0.04)
        self.assertAlmostEqual(predicted / real, 1, delta=0.05)

    def sleeps_of(self, findings):
        return [folded for folded in findings if folded["finding"]["kind"] == "remove_sleep"]

    def test_a_sleep_gets_its_line_and_the_jobs_gain(self):
        for name, (shape, ranks) in SHAPES.items():
            with self.subTest(name):
                length = 1500 if name == "pipeline" else 6000
                slow = shape(ranks, {2: length})
                job = self.job(slow, ranks, name)
                straggler, first = job["straggler"], job["findings"][0]
                self.assertEqual((straggler["ranks"], straggler["cause"]), ([2], "host_work"))
                self.assertEqual(straggler["site"]["line"], SLEEP_LINE)
                self.assertEqual((first["finding"]["kind"], first["ranks"], first["joint"]), ("remove_sleep", [2], True))
                self.assertFalse(first["finding"]["upper_bound"])
                self.assert_gain(first["gain"], slow, shape(ranks, {2: 3}), ranks)
                self.assert_gain(straggler["gain"], slow, shape(ranks), ranks)
                self.assertLess(job["replay"]["error_with_typical_transfers"], 0.01)

    def test_a_slow_gpu_is_told_from_a_slow_host(self):
        for name, (shape, ranks) in SHAPES.items():
            with self.subTest(name):
                slow = shape(ranks, slowdowns={1: 1.6})
                straggler = self.job(slow, ranks, name)["straggler"]
                self.assertEqual((straggler["ranks"], straggler["cause"]), ([1], "kernels"))
                self.assert_gain(straggler["gain"], slow, shape(ranks), ranks)

    def test_an_even_job_has_no_straggler(self):
        for name, (shape, ranks) in SHAPES.items():
            with self.subTest(name):
                job = self.job(shape(ranks), ranks, name)
                self.assertEqual((job["straggler"], job["findings"]), (None, []))

    def test_clocks_make_no_difference(self):
        for name, (shape, ranks) in SHAPES.items():
            with self.subTest(name):
                skewed, alike = (self.job(shape(ranks, {2: 4000}), ranks, f"{name}{s}", skewed=s) for s in (True, False))
                self.assertAlmostEqual(skewed["findings"][0]["gain"], alike["findings"][0]["gain"], delta=0.002)

    def test_a_fix_gains_only_what_the_next_slowest_rank_leaves(self):
        slow = data_parallel(8, {2: 6000}, {5: 2})
        (sleep,) = self.sleeps_of(self.job(slow, 8)["findings"])
        self.assert_gain(sleep["gain"], slow, data_parallel(8, slowdowns={5: 2}), 8)
        self.assertLess(sleep["gain"], 0.8 * sleep["most_gain"])

    def test_a_fix_that_gains_the_job_nothing_is_not_offered(self):
        slow = data_parallel(8, {2: 1900}, {5: 2})
        self.assertAlmostEqual(step_us(slow, 8) / step_us(data_parallel(8, slowdowns={5: 2}), 8), 1, delta=0.002)
        job = self.job(slow, 8)
        self.assertEqual((job["findings"], job["straggler"]["ranks"][0]), ([], 5))
        (sleep,) = self.sleeps_of(job["dismissed"])
        self.assertLess(sleep["gain"], 0.005)
        self.assertGreater(sleep["most_gain"], 0.08)

    def test_stragglers_that_hide_each_other_are_both_named(self):
        slow = data_parallel(8, {2: 7000}, {5: 1.5})
        straggler = self.job(slow, 8)["straggler"]
        self.assertEqual(straggler["ranks"], [2, 5])
        self.assertRegex(straggler["text"], "rank 2 loses .* rank 5 runs kernels")
        self.assert_gain(straggler["gain"], slow, data_parallel(8), 8)

    def test_lateness_in_a_part_of_a_long_run_gains_that_part(self):
        for late in (range(10, 40), range(80, 120)):
            with self.subTest(late):
                steps = collections.Counter()

                def slow(rank):
                    steps[rank] += 1
                    return data_parallel(2, {1: 9000} if steps[rank] in late else {})(rank)

                gain = self.job(slow, 2, str(late.start), steps=120)["straggler"]["gain"]
                self.assertAlmostEqual(gain / (1 - step_us(data_parallel(2), 2, 120) / step_us(slow, 2, 120)), 1, delta=0.05)

    def test_a_slow_link_is_the_cause(self):
        straggler = self.job(tensor_parallel(8, link_us=lambda pair: 900 if pair == 1 else 150), 8)["straggler"]
        self.assertEqual((sorted(straggler["ranks"]), straggler["cause"]), ([2, 3], "collective"))

    def test_a_trace_of_another_run_is_not_blamed(self):
        write_job(self.directory / "job", data_parallel(4, {2: 6000}), 4)
        write_job(self.directory / "other", data_parallel(4), 4)
        (self.directory / "other" / "rank1.trace.json").replace(self.directory / "job" / "rank1.trace.json")
        job = self.json("report", "job")["job"]
        self.assertEqual(job["straggler"]["ranks"], [2])
        self.assertIn("in rank 1 and", " ".join(job["limits"]))

    def test_a_finding_is_not_gone_because_its_rank_is(self):
        for name in ("whole", "part"):
            write_job(self.directory / name, data_parallel(4, {2: 6000}), 4)
        (self.directory / "part" / "rank2.trace.json").unlink()
        diff = self.json("diff", "whole", "part")
        self.assertEqual((diff["findings"]["gone"], diff["prediction"]), ([], None))

    def test_with_a_rank_missing_the_gain_is_a_bound(self):
        for name, (shape, ranks) in SHAPES.items():
            with self.subTest(name):
                length = 1500 if name == "pipeline" else 6000
                slow = shape(ranks, {2: length})
                write_job(self.directory / name, slow, ranks)
                (self.directory / name / "rank0.trace.json").unlink()
                job = self.json("report", name)["job"]
                first = job["findings"][0]
                self.assertEqual((job["missing_ranks"], job["straggler"]["ranks"], first["ranks"]), ([0], [2], [2]))
                self.assertTrue(first["finding"]["upper_bound"])
                self.assert_gain(first["gain"], slow, shape(ranks, {2: 3}), ranks)

    def test_nobody_is_blamed_for_a_straggler_that_is_missing(self):
        write_job(self.directory / "job", data_parallel(8, {2: 6000}), 8)
        (self.directory / "job" / "rank2.trace.json").unlink()
        job = self.json("report", "job")["job"]
        self.assertEqual((job["straggler"], job["findings"]), (None, []))

    def test_groups_in_step_keep_their_own_bandwidths(self):
        job = self.job(tensor_parallel(4, link_us=lambda pair: 150 + 20 * pair), 4)
        groups = {tuple(each["ranks"]): each for each in job["collectives"]}
        self.assertEqual(sorted(groups), [(0, 1), (0, 2), (1, 3), (2, 3)])
        # Between two ranks, the bus carries as many bytes as the buffer has.
        for ranks, transfer_us in (((0, 1), 150), ((2, 3), 170)):
            self.assertAlmostEqual(groups[ranks]["bus_bandwidth"] / (4 << 20) * transfer_us / 1e6, 1, delta=0.02)
            self.assertLess(groups[ranks]["waiting_ns"], 0.05 * groups[ranks]["total_ns"])

    def test_shards_give_the_same_answer(self):
        whole = self.job(tensor_parallel(8, {2: 6000}), 8)
        for shard in range(3):
            self.run_program(["whywait", "report", "job", "--shard", f"{shard}/3", "-o", "parts"])
        joined = self.json("report", "parts")["job"]
        self.assertEqual(joined["straggler"]["text"], whole["straggler"]["text"])
        self.assertAlmostEqual(joined["findings"][0]["gain"], whole["findings"][0]["gain"], delta=1e-4)
        self.assertEqual(joined["collectives"], whole["collectives"])

    def test_a_saved_job_keeps_its_answer(self):
        write_job(self.directory / "job", data_parallel(4, {2: 6000}, {1: 2}), 4)
        saved = self.write("job.json", self.whywait("report", "job", "--format", "json"))
        gains = [re.findall(r"gain [\d.]+ ms", flat(self.whywait("report", source))) for source in ("job", saved)]
        self.assertTrue(gains[0])
        self.assertEqual(*gains)

    def test_a_damaged_shard_is_named(self):
        write_job(self.directory / "job", data_parallel(2), 2)
        result = self.json("report", "job/rank0.trace.json")
        for_peers = json.dumps(result["processes"][0]["for_peers"])
        result["processes"][0]["for_peers"] = json.loads(re.sub(r'"\d+ \d+ ', '"99999999 99999999 ', for_peers))
        self.assert_refused(["report", self.write("part.json", json.dumps(result))], "part.json", "for_peers")

    def test_a_users_kernel_counts_as_communication_in_reports_and_budgets(self):
        write_job(self.directory / "job", data_parallel(2), 2)
        collectives = self.json("report", "job", "--communication", "backward")["job"]["collectives"]
        self.assertIn(("backward", "user"), [(each["name"], each["library"]) for each in collectives])
        self.whywait("check", "--init", "job", "--communication", "backward", "--max-stall", "collective=30%")
        self.assertIn("backward", (self.directory / "whywait-budgets.json").read_text())
        self.whywait("check", "job", status=1)
        (self.directory / "whywait-budgets.json").unlink()
        self.whywait("check", "job", "--max-stall", "collective=30%")

    def test_peer_copies_are_listed_with_their_rate(self):
        trace = self.copy(HALO, "peers.sqlite", "UPDATE copies SET direction = 5 WHERE direction = 3")
        (copies,) = self.json("report", trace)["job"]["collectives"]
        self.assertEqual((copies["library"], copies["waiting_ns"]), ("peer", None))
        self.assertAlmostEqual(copies["bus_bandwidth"] * copies["total_ns"] / 1e9 / copies["bytes"], 1, places=3)
