import json

from support import FAULTS, GPU_TABLES, HALO, HALO_AGAIN, HALO_FIXED, HALO_MPI, RECORDINGS, SAMPLES
from support import CommandTest, fact, flat, later_run, needs_faults, stopped_after

BUDGETS = "whywait-budgets.json"
LOOSE = ["--max-stall", "host_sync=100%"]
STRETCHED = "".join(
    f"UPDATE {table} SET start_ns = 2 * start_ns, duration_ns = 2 * duration_ns;" for table in [*GPU_TABLES, "calls", "ranges"]
)


class Check(CommandTest):
    def broken(self, *arguments):
        result = self.json("check", *arguments, status=1)
        self.assertFalse(result["passed"])
        return {budget["budget"]: budget for budget in result["budgets"] if not budget["kept"]}

    def test_one_item_in_a_clean_pytorch_loop_fails_at_its_line(self):
        self.whywait("check", "--init", RECORDINGS / "torch-clean-2.sqlite")
        self.whywait("check", RECORDINGS / "torch-clean-1.sqlite")
        text = self.whywait("check", RECORDINGS / "torch-item.sqlite", status=1)
        self.assertIn("train.py:24", text)
        self.assert_fits_a_terminal(text)
        broken = self.broken(RECORDINGS / "torch-item.sqlite")
        self.assertEqual([(site["function"], site["line"]) for site in broken["blocking_sites"]["sites"]], [("train", 24)])
        strict = self.broken(RECORDINGS / "torch-item.sqlite", "--max-slowdown", "0%")
        self.assertEqual(strict["baseline"]["sites"], [], "no other line takes the blame")

    def test_a_loader_that_lost_its_workers_is_named_beside_its_new_pageable_copy(self):
        self.whywait("check", "--init", SAMPLES / "torch_loader.fixed.sqlite")
        broken = self.broken(SAMPLES / "torch_loader.slow.sqlite")
        self.assertIn("blocking_sites", broken)
        self.assertIn("Give the DataLoader", broken["baseline"]["text"])

    def test_budget_files_of_format_1_judge_as_they_did(self):
        for budgets, same, worse in [("halo", HALO_AGAIN, None), ("torch-clean", RECORDINGS / "torch-clean-1.sqlite", "torch-item")]:
            path = RECORDINGS / f"{budgets}.budgets-1.json"
            self.assertNotIn("statistic", json.loads(path.read_text())["baseline"])
            self.whywait("check", same, "--budgets", path)
            if worse:
                self.assertIn("blocking_sites", self.broken(RECORDINGS / f"{worse}.sqlite", "--budgets", path))
        stretched = self.copy(HALO_AGAIN, "slow.sqlite", STRETCHED)
        self.assertIn("baseline", self.broken(stretched, "--budgets", RECORDINGS / "halo.budgets-1.json"))

    def test_a_gpu_clock_that_is_5_us_off_changes_nothing(self):
        for sample in ["heat_small.slow", "small_copies.slow", "chained_groups.fixed"]:
            self.whywait("check", "--init", "--force", SAMPLES / f"{sample}.sqlite")
            for shift in [5000, -5000]:
                sql = "".join(f"UPDATE {table} SET start_ns = start_ns + {shift};" for table in GPU_TABLES)
                self.whywait("check", self.copy(SAMPLES / f"{sample}.sqlite", "shifted.sqlite", sql))

    @needs_faults
    def test_slowdowns_that_a_median_hides_fail(self):
        traces = FAULTS / "simulated"
        for options in [[], ["--range", "step"]]:
            self.whywait("check", "--init", "--force", traces / "gate.base.sqlite", *options)
            for name in ["erratic", "late_third", "pauses"]:
                self.assertIn("baseline", self.broken(traces / f"gate.{name}.sqlite"), name)
        self.whywait("check", "--init", "--force", traces / "heat_small.sqlite")
        self.whywait("check", traces / "heat_small.shifted.sqlite")

    @needs_faults
    def test_a_stall_in_start_up_breaks_no_budget(self):
        self.whywait("check", FAULTS / "simulated" / "held_in_startup.sqlite", "--max-stall", "sm_capacity=5%")

    def test_edits_elsewhere_do_not_trip_it(self):
        self.whywait("check", "--init", HALO)
        moved = "UPDATE resolved_lines SET line = line + 40, file = replace(file, 'halo.cu', 'other/solver.cu')"
        self.assertIn("Passed", self.whywait("check", self.copy(HALO_AGAIN, "moved.sqlite", moved)))

    def test_a_pageable_copy_is_a_blocking_site(self):
        self.whywait("check", "--init", SAMPLES / "threads.fixed.sqlite")
        self.assertIn("(pageable_copy)", flat(self.whywait("check", SAMPLES / "threads.slow.sqlite", status=1)))

    def test_a_regression_breaks_the_baseline_and_the_overlap(self):
        self.whywait("check", "--init", HALO_FIXED)
        broken = self.broken(HALO)
        self.assertLessEqual({"baseline", "min_overlap.copy_compute"}, set(broken))
        self.assertTrue(broken["baseline"]["sites"][0]["file"].endswith("halo.cu"))

    def test_budgets_from_flags(self):
        self.whywait("check", HALO_FIXED, "--min-overlap", "copy_compute=50%", "--max-stall", "host_work=100us")
        self.assertEqual(set(self.broken(HALO, "--min-overlap", "copy_compute=0.5")), {"min_overlap.copy_compute"})
        self.assertIn("halo.cu:", self.broken(HALO, "--max-stall", "host_work=100us")["max_stall.host_work"]["text"])
        self.broken(HALO, "--max-stall", "sm_capacity=20%")
        self.broken(HALO, "--min-overlap", "collective_compute=10%")
        self.whywait("check", HALO_AGAIN, "--baseline", HALO)
        self.whywait("check", HALO_FIXED, "--baseline", HALO)
        self.assertEqual(set(self.broken(HALO, "--baseline", HALO_FIXED)), {"baseline"})
        self.whywait("check", HALO, "--baseline", HALO_FIXED, "--max-slowdown", "70%")

    def test_init_keeps_an_existing_file_and_remembers_the_range(self):
        self.write(BUDGETS, "mine")
        self.assert_refused(["check", "--init", HALO], "--force")
        self.assertEqual((self.directory / BUDGETS).read_text(), "mine")
        self.whywait("check", "--init", "--force", HALO, "--range", "step", "--max-stall", "allocation=20us")
        written = json.loads((self.directory / BUDGETS).read_text())
        self.assertEqual((written["range"], written["max_stall"]["allocation"]), ("step", "20us"))
        self.whywait("check", HALO_AGAIN)
        self.assert_refused(["check", HALO, "--range", "other"], "--range")
        self.assert_refused(["check", "--init", "--force", HALO, "--budgets", self.copy(HALO, "a.sqlite")], "holds a trace")

    def test_the_budget_file_reads_however_it_was_saved(self):
        text = '// Reviewed\r\n{"max_stall": {"host_work": "5 %",},}\r\n'
        for encoding in ["utf-8", "utf-8-sig", "utf-16"]:
            self.write(BUDGETS, text.encode(encoding))
            self.assertEqual(set(self.broken(HALO)), {"max_stall.host_work"})


class NeverPasses(CommandTest):
    def refuse_both(self, traces, *words):
        self.assert_refused(["check", *traces, *LOOSE], *words)
        self.assert_refused(["check", "--init", *traces], *words)
        self.assertFalse((self.directory / BUDGETS).exists())

    def test_on_an_empty_trace(self):
        (self.directory / "nothing").mkdir()
        self.refuse_both(["nothing"], "no trace")
        self.refuse_both([self.write("empty.sqlite", "")], "is empty")
        self.refuse_both([HALO_MPI / "mpirun.sqlite"], "no GPU activity")

    def test_on_an_incomplete_trace(self):
        self.refuse_both([self.copy(HALO, "killed.sqlite", fact("state", "recording"))], "incomplete")
        lossy = "INSERT INTO losses (start_ns, end_ns, records, reason) VALUES (0, 1, 7, 'dropped')"
        self.refuse_both([self.copy(HALO, "lossy.sqlite", lossy)], "7 records were lost")
        self.copy(HALO, "traces/a.sqlite")
        self.write("traces/b.sqlite", HALO.read_bytes()[:3000])
        self.refuse_both(["traces"], "b.sqlite")

    def test_on_a_run_that_was_stopped_while_stuck(self):
        self.whywait("check", self.copy(HALO, "interrupted.sqlite", stopped_after(0)), *LOOSE)
        stuck = self.copy(HALO, "stuck.sqlite", stopped_after(30))
        self.whywait("report", stuck, "--format", "json", "-o", "stuck.json")
        for name in (stuck, "stuck.json"):
            self.refuse_both([name], "cannot be judged", "Stuck")

    def test_on_missing_ranks(self):
        self.whywait("check", HALO_MPI, *LOOSE)
        self.refuse_both([HALO_MPI / "rank0.sqlite"], "of 2 ranks")
        self.whywait("check", "--init", HALO_MPI)
        self.assert_refused(["check", HALO], "budgets are for 2")

    def test_on_several_runs(self):
        self.copy(HALO, "traces/a.sqlite")
        self.copy(HALO_AGAIN, "traces/b.sqlite", later_run("second") + fact("label", "nightly"))
        self.refuse_both(["traces"], "2 runs")
        self.refuse_both(["traces/a.sqlite", "traces/b.sqlite"], "several runs")
        self.whywait("check", "traces", "--run", "nightly", *LOOSE)

    def test_on_a_baseline_from_another_gpu(self):
        other = self.copy(HALO, "other.sqlite", "UPDATE devices SET name = 'NVIDIA T4'")
        self.assert_refused(["check", HALO, "--baseline", other], "NVIDIA T4", "H100")
        self.whywait("check", "--init", other)
        self.assert_refused(["check", HALO], "NVIDIA T4", "H100")

    def test_on_a_misspelt_or_absent_budget(self):
        self.assert_refused(["check", HALO], "no budget")
        self.assert_refused(["check", HALO, "--budgets", "absent.json", *LOOSE], "absent.json")
        self.assert_refused(["check", HALO, "--baseline", "", *LOOSE], "--baseline")
        self.assert_refused(["check", HALO, "--max-slowdown", "5%", *LOOSE], "baseline")
        for setting in ["host_synk=5%", "host_sync", "host_sync=", "host_sync=5", "host_sync=-1%", "host_sync=nan"]:
            self.assert_refused(["check", HALO, "--max-stall", setting], "host_sync")
        self.assert_refused(["check", HALO, "--min-overlap", "copy=5%"], "copy_compute")
        for content, word in [
            ("", "not valid JSON"),
            ("{}", "no budget"),
            ("[]", "must be an object"),
            ('{"max_stalls": {"host_sync": "5%"}}', "max_stalls is not known"),
            ('{"max_stall": {"hostsync": "5%"}}', "hostsync"),
            ('{"max_stall": {"host_sync": null}}', "host_sync"),
            ('{"max_stall": {"host_work": "1%"}, "max_stall": {"host_work": "99%"}}', "twice"),
            ('{"blocking_sites": [{"function": "main", "api": "cudaFree", "line": 3}]}', "line is not known"),
            ('{"baseline": {"gpus": "H100"}}', "gpus is not known"),
        ]:
            self.write(BUDGETS, content)
            self.assert_refused(["check", HALO], BUDGETS, word)
