from support import FAULTS, cut_off_at, needs_faults, step_start, stopped_after
from support import HALO, HALO_AGAIN, HALO_FIXED, RECORDINGS, SAMPLES, CommandTest, flat, later_run

MOVE_LINES = "UPDATE resolved_lines SET line = line + 17;"


class Diff(CommandTest):
    def test_the_predicted_gain_arrives(self):
        diff = self.json("diff", HALO, HALO_FIXED)
        self.assertEqual((diff["time"]["change"], diff["time"]["unit"]), ("faster", "step"))
        # What the program printed: 1.375 and 0.856 ms per step.
        self.assertAlmostEqual(diff["time"]["before_ns"], 1.375e6, delta=2e4)
        self.assertAlmostEqual(diff["time"]["after_ns"], 0.856e6, delta=2e4)
        self.assertEqual([change["before"]["cause"] for change in diff["findings"]["gone"]], ["sm_capacity"])
        self.assertEqual(diff["prediction"]["outcome"], "arrived")
        self.assertTrue(diff["held"]["sm_capacity"]["changed"])
        self.assertGreater(diff["overlap"]["copy_compute"]["after"], diff["overlap"]["copy_compute"]["before"])
        for style in ["text", "markdown"]:
            self.assertIn("The predicted gain arrived", self.whywait("diff", HALO, HALO_FIXED, "--format", style))
        self.assert_fits_a_terminal(self.whywait("diff", HALO, HALO_FIXED))

    def test_a_stall_that_matters_only_after_a_large_gain_is_a_change(self):
        slow, fixed = (SAMPLES / f"torch_pageable.{variant}.sqlite" for variant in ("slow", "fixed"))
        diff = self.json("diff", slow, fixed, "--noise", "15%")
        stall = diff["stalls"]["copying"]
        self.assertLess(abs(stall["after_ns"] - stall["before_ns"]), diff["time"]["noise_ns"])
        self.assertTrue(stall["changed"])

    def test_a_fix_that_races_is_the_first_thing_said(self):
        slow, fixed, tempting = (SAMPLES / f"single_buffer.{variant}.sqlite" for variant in ("slow", "fixed", "tempting"))
        text = flat(self.whywait("diff", slow, tempting))
        self.assertRegex(text, r"^Race: .* accumulate \(single_buffer.cu:\d+\) reads .* \(from single_buffer.cu:25\), "
                               r"which the 32.0 MiB upload \(single_buffer.cu:\d+\) then writes")
        self.assertIn("The second run may race, so check the results first", text)
        for before, after in ((slow, fixed), (tempting, slow), (tempting, tempting)):
            self.assertEqual(self.json("diff", before, after)["races"], [])
        self.whywait("report", slow, "--format", "json", "-o", "before.json")
        self.assertEqual(self.json("diff", "before.json", tempting)["races"], self.json("diff", slow, tempting)["races"])

    def test_a_gain_that_arrives_does_not_vouch_for_an_unchecked_change(self):
        for name, unchecked in (("early_read", True), ("needless_sync", False)):
            text = flat(self.whywait("diff", SAMPLES / f"{name}.slow.sqlite", SAMPLES / f"{name}.fixed.sqlite"))
            self.assertEqual("The change was unchecked" in text, unchecked, name)

    def test_a_regression_brings_a_new_finding(self):
        diff = self.json("diff", HALO_FIXED, HALO)
        self.assertEqual(diff["time"]["change"], "slower")
        self.assertEqual(len(diff["findings"]["new"]), 1)
        self.assertIsNone(diff["prediction"])

    def test_a_run_that_stops_early_is_not_congratulated(self):
        short = self.copy(HALO_FIXED, "short.sqlite", cut_off_at(step_start(4)))
        text = self.whywait("diff", HALO, short)
        self.assertRegex(text.splitlines()[0], r"^Different work: \d+ -> 4 iterations")
        self.assertIn("check the results first. If they are right, the predicted gain arrived", flat(text))
        self.assertFalse(self.json("diff", HALO, short)["same_work"])
        self.assertTrue(self.json("diff", HALO, HALO_FIXED)["same_work"])

    @needs_faults
    def test_one_pass_is_compared_whole(self):
        time = self.json("diff", FAULTS / "hyperq.sqlite", FAULTS / "hyperq.breadth_first.sqlite")["time"]
        self.assertEqual((time["change"], round(time["before_ns"] / 1e6), round(time["after_ns"] / 1e6)), ("faster", 60, 20))

    def test_two_runs_of_one_program_show_no_change(self):
        # The last two pairs are bound by the host, and their runs lie over 10% apart.
        for pair in [("halo-1", "halo-2"), ("threads-2", "threads-3"), ("torch-clean-1", "torch-clean-2")]:
            for names in [pair, pair[::-1]]:
                runs = [RECORDINGS / f"{name}.sqlite" for name in names]
                diff = self.json("diff", *runs)
                self.assertFalse(diff["changed"], names)
                self.assertFalse(any(stall["changed"] for stall in diff["stalls"].values()))
                self.assertTrue(self.whywait("diff", *runs).startswith("No change"))

    def test_a_known_noise_replaces_the_estimate(self):
        runs = RECORDINGS / "threads-2.sqlite", RECORDINGS / "threads-3.sqlite"
        self.assertEqual(self.json("diff", *runs, "--noise", "2%")["time"]["change"], "slower")
        self.assert_refused(["diff", *runs, "--noise", "5"], "--noise")

    def test_findings_match_though_their_lines_moved(self):
        diff = self.json("diff", HALO, self.copy(HALO_AGAIN, "moved.sqlite", MOVE_LINES))
        self.assertFalse(diff["changed"])
        (stays,) = diff["findings"]["stays"]
        self.assertEqual(stays["after"]["sites"][0]["line"], stays["before"]["sites"][0]["line"] + 17)

    def test_a_new_blocking_site_is_a_change_at_any_cost(self):
        diff = self.json("diff", RECORDINGS / "torch-clean-2.sqlite", RECORDINGS / "torch-item.sqlite")
        self.assertTrue(diff["changed"])
        self.assertEqual({site["label"] for site in diff["blocking_sites"]["new"]}, {"train.py:24"})

    def test_a_saved_result_stands_for_its_trace(self):
        saved = self.write("before.json", self.whywait("report", HALO, "--format", "json").encode("utf-16"))
        self.assertEqual(self.whywait("diff", saved, HALO_FIXED), self.whywait("diff", HALO, HALO_FIXED))

    def test_one_directory_twice_means_its_last_two_runs(self):
        self.copy(HALO, "traces/a.sqlite")
        self.assertIn("compared with itself", flat(self.whywait("diff", "traces", "traces")))
        self.copy(HALO_FIXED, "traces/b.sqlite", later_run("fixed"))
        self.assertEqual(self.json("diff", "traces", "traces/")["time"]["change"], "faster")

    def test_a_stuck_run_is_not_compared(self):
        stuck = self.copy(HALO, "stuck.sqlite", stopped_after(30))
        for runs, side in (([HALO, stuck], "after"), ([stuck, HALO], "before")):
            diff = self.json("diff", *runs, "--range", "step")
            self.assertEqual((diff["changed"], diff["same_work"], diff["warnings"]),
                             (True, False, [f"The run {side} was stuck, so nothing is compared."]))

    def test_runs_that_may_not_compare_say_so(self):
        other = self.copy(HALO, "other.sqlite", "UPDATE devices SET name = 'NVIDIA T4'")
        self.assertIn("different GPUs", self.json("diff", HALO, other)["warnings"][0])
        killed = self.copy(HALO, "killed.sqlite", "DELETE FROM process WHERE key = 'state'")
        self.assertIn("incomplete", self.whywait("diff", HALO, killed))
