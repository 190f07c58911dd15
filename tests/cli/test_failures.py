"""Runs that failed on the GPU. Except for those of ../shared, they are simulated by editing a recording."""

import re

from support import FAULTS, GPU_TABLES, HALO, CommandTest, cut_off_at, fact, flat, needs_faults, step_start

FAULT = step_start(8)
FAILING = f"""UPDATE calls SET result = 700 WHERE start_ns >= (
    SELECT min(start_ns) FROM api_calls WHERE name LIKE '%Synchronize' AND start_ns > {FAULT});"""


def untimed(condition):
    return "".join(f"UPDATE {table} SET start_ns = NULL, duration_ns = NULL WHERE {condition};" for table in GPU_TABLES)


class FailedRuns(CommandTest):
    def assert_reported_as_failed(self, trace, name):
        text = self.whywait("report", trace)
        self.assertRegex(flat(text), rf"^Error: \d+ calls? returned {name} .*\(\w+\.cu:\d+\)\. .* The run failed: the suspect")
        self.assertIsNone(re.search(r"\b0 ns", text), text)
        (process,) = self.json("report", trace)["processes"]
        self.assertEqual((process["verdict"]["bound"], process["findings"]), ("failed", []))
        self.assertLessEqual({"api", "code", "name", "count", "file", "line"}, set(process["errors"][0]))
        for form in ["markdown", "html", "json"]:
            self.whywait("report", trace, "--format", form, "-o", f"saved.{form}")
            self.assertIn(name, (self.directory / f"saved.{form}").read_text())
        for run in [trace, "saved.json"]:
            self.assert_refused(["check", run, "--max-stall", "host_sync=100%"], "The run failed", name)
            self.assert_refused(["check", "--init", run], "The run failed")
            self.assertIn("failed, so nothing is compared", self.whywait("diff", HALO, run))
        return process

    def test_a_sync_of_a_destroyed_context_is_an_error_unless_it_is_the_last_call(self):
        last = "(SELECT max(start_ns) FROM calls)"
        sync = "INSERT INTO apis VALUES (999, 'cuCtxSynchronize', 2); UPDATE calls SET api = 999, result = 709 WHERE start_ns = "
        for name, start, errors in [("a", last, 0), ("b", f"(SELECT max(start_ns) FROM calls WHERE start_ns < {last})", 1)]:
            (process,) = self.json("report", self.copy(HALO, f"{name}.sqlite", sync + start))["processes"]
            self.assertEqual(len(process["errors"]), errors)

    def test_work_that_ended_before_the_fault_keeps_its_figures(self):
        trace = self.copy(HALO, "a.sqlite", fact("timestamps_on_host", 1) + FAILING + untimed(f"start_ns >= {FAULT}"))
        process = self.assert_reported_as_failed(trace, "cudaErrorIllegalAddress")
        self.assertIn("interior (halo.cu:113)", process["verdict"]["headline"])
        self.assertAlmostEqual(process["iterations"]["median_ns"], 1.36e6, delta=5e4)

    def test_without_any_times_it_says_so(self):
        process = self.assert_reported_as_failed(self.copy(HALO, "a.sqlite", FAILING + untimed("1")), "cudaErrorIllegalAddress")
        self.assertIn("could not give the times", process["verdict"]["text"])

    @needs_faults
    def test_recorded_faults(self):
        self.assert_reported_as_failed(FAULTS / "device_assert.sqlite", "cudaErrorAssert")
        self.assert_reported_as_failed(FAULTS / "srad.illegal_address.sqlite", "cudaErrorIllegalAddress")

    def test_failed_launches_that_the_baseline_lacks_stop_the_gate(self):
        launch = "SELECT correlation FROM api_calls WHERE name = 'cudaLaunchKernel' ORDER BY start_ns LIMIT 1 OFFSET 30"
        sql = f"DELETE FROM kernels WHERE correlation = ({launch}); UPDATE calls SET result = 701 WHERE correlation = ({launch});"
        trace = self.copy(HALO, "a.sqlite", sql)
        self.assertTrue(self.whywait("report", trace).startswith("Error: 1 call returned cudaErrorLaunchOutOfResources"))
        self.assert_refused(["check", trace, "--baseline", HALO], "work is missing")

    def test_a_run_that_ends_early_after_a_new_error_stops_the_gate(self):
        sync = "SELECT min(start_ns) FROM api_calls WHERE name = 'cudaEventRecord'"
        failing = f"UPDATE calls SET result = 2 WHERE start_ns = ({sync});"
        self.assertIn("unlike in the baseline", flat(self.whywait("check", self.copy(HALO, "a.sqlite", failing), "--baseline", HALO)))
        self.assert_refused(["check", self.copy(HALO, "b.sqlite", failing + cut_off_at(FAULT)), "--baseline", HALO], "work is missing")
