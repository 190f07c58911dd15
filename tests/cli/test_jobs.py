import json
import os
import resource
import shutil
import unittest

from simulated import write_job
from support import HALO, HALO_MPI, SAMPLES, SHARED, WHYWAIT, CommandTest, fact, flat, later_run, stopped_after


class SimulatedJob(CommandTest):
    def test_even_ranks_and_ranks_that_take_turns_have_no_straggler(self):
        write_job(self.directory / "even", 4, late=lambda rank, step: False)
        write_job(self.directory / "turns", 4, late=lambda rank, step: rank == step % 4)
        even, turns = self.json("report", "even")["job"], self.json("report", "turns")["job"]
        self.assertIsNone(even["straggler"])
        self.assertIsNone(turns["straggler"])
        self.assertLess(even["collectives"][0]["waiting_ns"], 0.02 * even["collectives"][0]["total_ns"])
        self.assertGreater(turns["collectives"][0]["waiting_ns"], 0.5 * turns["collectives"][0]["total_ns"])

    def test_a_slow_host_is_named_whole(self):
        write_job(self.directory / "job", 24, steps=6, late=lambda rank, step: rank // 8 == 1)
        self.assertIn("The stragglers are ranks 8-15.", flat(self.whywait("report", "job")))

    def test_a_rank_that_does_not_communicate_is_no_straggler(self):
        write_job(self.directory / "job", 5)
        loner = self.directory / "job/rank4.trace.json"
        loner.write_text(loner.read_text().replace("nccl", "own_"))
        self.assertEqual(self.json("report", "job")["job"]["straggler"]["ranks"], [3])

    def test_missing_and_broken_ranks_do_not_hide_the_others(self):
        write_job(self.directory / "job", 6)
        (self.directory / "job/rank1.trace.json").unlink()
        broken = self.directory / "job/rank2.trace.json"
        broken.write_bytes(broken.read_bytes()[:300])
        job = self.json("report", "job")["job"]
        self.assertEqual(job["missing_ranks"], [1, 2])
        self.assertIn("rank2.trace.json", job["unreadable"][0])
        self.assertEqual(job["straggler"]["ranks"], [3])
        self.assertIn("Of 6 ranks, ranks 1-2 are missing", flat(self.whywait("report", "job")))

    def test_the_number_of_workers_changes_nothing(self):
        write_job(self.directory / "job", 8)
        self.assertEqual(self.json("report", "job", "-j", 1), self.json("report", "job", "-j", 8))

    def test_results_of_single_ranks_and_of_shards_combine_into_the_same_report(self):
        write_job(self.directory / "job", 5)
        (self.directory / "ranks").mkdir()
        for rank in range(5):
            self.whywait("report", f"job/rank{rank}.trace.json", "--format", "json", "-o", f"ranks/{rank}.json")
        for shard in range(7):
            self.whywait("report", "job", "--shard", f"{shard}/7", "-o", "shards")
        for parts in ["ranks", "shards"]:
            self.assertEqual(self.json("report", parts), self.json("report", "job"))
            self.assertEqual(self.whywait("report", parts), self.whywait("report", "job"))
        (self.directory / "shards/shard-2-of-7.json").unlink()
        self.assertEqual(self.json("report", "shards")["job"]["missing_ranks"], [2])

    @unittest.skipUnless(shutil.which("mpirun"), "mpirun is not installed")
    def test_shards_made_under_mpirun(self):
        write_job(self.directory / "job", 5)
        self.environment |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        self.environment["OMPI_MCA_rmaps_base_oversubscribe"] = "1"
        self.environment["PRTE_MCA_rmaps_default_mapping_policy"] = ":oversubscribe"
        self.run_program(["mpirun", "-n", 2, WHYWAIT, "report", "job", "--shard", "auto", "-o", "parts"])
        self.assertEqual(len(list((self.directory / "parts").iterdir())), 2)
        self.assertEqual(self.json("report", "parts"), self.json("report", "job"))

    def test_bad_shards_and_damaged_results_are_refused(self):
        for shard in ["2/2", "-1/2", "1", "1/", "a/b", "0/0", ""]:
            self.assert_refused(["report", HALO, "--shard", shard, "-o", "parts"], "--shard")
        self.assert_refused(["report", HALO, "--shard", "0/1"], "-o DIRECTORY")
        saved = self.whywait("report", HALO, "--format", "json")
        for content, word in [
            (saved[:900], "not valid JSON"),
            (saved.replace('"format": 1', '"format": 2'), "update whywait"),
            (saved.replace('"window_ns": ', '"window_ns": -'), "processes[0].window_ns"),
            ('{"format": 1, "processes": ' + "[" * 100_000, "nested too deeply"),
        ]:
            self.assert_refused(["report", self.write("saved.json", content)], "saved.json", word)
        self.assert_refused(["report", self.write("saved.json", saved), "--range", "step"], "no --range")


class RecordedJob(CommandTest):
    def test_a_halo_exchange_reads_as_one(self):
        result = self.json("report", HALO_MPI)
        self.assertEqual(result["notes"], [], "the trace that mpirun left of itself is no run")
        self.assertEqual([process["rank"] for process in result["processes"]], [0, 1])
        exchange = result["job"]["collectives"][0]
        self.assertEqual((exchange["name"], exchange["where"]), ("MPI_Sendrecv", "halo.cu:61"))
        # The ranks take turns on one GPU, so one waits for the other's kernels. 128 KiB move in under 200 us.
        self.assertGreater(exchange["waiting_ns"], exchange["transfer_ns"])
        self.assertLess(exchange["transfer_ns"] / exchange["count"], 200e3)
        self.assertIn("MPI_Sendrecv (halo.cu:61)", self.whywait("report", HALO_MPI))

    @unittest.skipIf(os.environ.get("WHYWAIT_TEST_SANITIZE"), "a sanitizer needs more address space")
    @unittest.skipIf(resource.getrlimit(resource.RLIMIT_STACK)[1] != resource.RLIM_INFINITY, "the limit on stacks cannot be raised")
    def test_the_answer_is_the_same_where_no_thread_can_start(self):
        # Its steps are long enough to be outlined on another thread.
        shutil.unpack_archive(SAMPLES / "jobs" / "small_collectives.tar.xz", self.directory / "job")
        no_room_for_a_stack = 'ulimit -s 8000000 && ulimit -v 4000000 && exec "$@"'
        out, _ = self.run_program(["bash", "-c", no_room_for_a_stack, "-", WHYWAIT, "report", "job", "--format", "json"])
        self.assertEqual(json.loads(out), self.json("report", "job"))

    def test_one_rank_gets_its_own_full_report(self):
        text = self.whywait("report", HALO_MPI, "--rank", 1)
        self.assertIn("rank 1", text.splitlines()[0])
        self.assertIn("Timeline", text)
        self.assertNotIn("missing", text)
        self.assert_refused(["report", HALO_MPI, "--rank", 2], "no process of rank 2")

    def test_explain_says_whose_wait_it_is(self):
        self.assertRegex(self.whywait("explain", HALO_MPI, "pack"), r"This is rank \d")
        self.assert_refused(["explain", HALO_MPI, "op20"], "--rank")
        own = self.whywait("explain", HALO_MPI / "rank1.sqlite", "op20")
        self.assertEqual(self.whywait("explain", HALO_MPI, "--rank", 1, "op20"), own)

    def test_a_stuck_rank_has_the_headline(self):
        self.copy(HALO_MPI / "rank0.sqlite", "traces/rank0.sqlite")
        self.copy(HALO_MPI / "rank1.sqlite", "traces/rank1.sqlite", stopped_after(30))
        text = flat(self.whywait("report", "traces"))
        self.assertRegex(text, r"Stuck: .* after it was issued\. \(In rank 1\.\).*\(In rank 0\.\)")
        self.assertRegex(text, r"% +stuck\b|- +stuck\b")

    def test_a_process_without_gpu_work_is_skipped_with_a_note(self):
        self.copy(HALO, "traces/a.sqlite", fact("run", "one"))
        self.copy(HALO_MPI / "mpirun.sqlite", "traces/helper.sqlite", fact("run", "one"))
        result = self.json("report", "traces")
        self.assertEqual(len(result["processes"]), 1)
        self.assertRegex(result["notes"][0], "helper.sqlite.*no GPU activity")

    def test_an_older_run_never_stands_in_for_an_empty_one(self):
        self.copy(HALO, "traces/a.sqlite")
        self.copy(HALO_MPI / "mpirun.sqlite", "traces/b.sqlite", later_run("empty"))
        self.assert_refused(["report", "traces"], "b.sqlite", "no GPU activity")

    def test_files_of_different_runs_are_no_job(self):
        first, second = self.copy(HALO, "a.sqlite"), self.copy(HALO, "b.sqlite", later_run("other"))
        text = self.whywait("report", first, second, first)
        self.assertIn("different runs", text)
        self.assertEqual(text.count("Timeline"), 2)

    @unittest.skipUnless(SHARED.is_dir(), "the public traces are not beside the checkout")
    def test_an_nsys_export_of_two_processes(self):
        result = self.json("report", SHARED / "nsys2026.2_2gpu_nccl.sqlite")
        (collective,) = result["job"]["collectives"]
        self.assertEqual(collective["participants"], 2)
        self.assertIsNotNone(collective["waiting_ns"])
        self.assertIn("--pid", self.whywait("report", SHARED / "nsys2026.2_2gpu_nccl.sqlite"))
