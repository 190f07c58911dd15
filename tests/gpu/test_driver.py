"""What depends on the real driver and CUPTI, with a statically linked CUDA program."""

import signal

from gpu_harness import *
from mixed import check_mixed

NESTED = BUILD / "tests" / "gpu" / "gpu_nested"
DIAMOND = [("top", "left", 1), ("top", "right", 0), ("left", "bottom", 0), ("right", "bottom", 0)]


def edges(trace):
    return trace.rows("SELECT DISTINCT a.name, b.name, programmatic FROM graph_edges "
                      "JOIN operations a ON a.graph_node = source JOIN operations b ON b.graph_node = target")


def kernel_edges(trace):
    """The pairs of kernels, by their number of blocks, that are joined directly or through other kinds of node."""
    return trace.rows("""
        WITH RECURSIVE ran AS (SELECT DISTINCT graph_node AS node, grid_x FROM kernels JOIN launches l ON l.id = launch),
        path (source, target) AS (
            SELECT source, target FROM graph_edges UNION
            SELECT p.source, e.target FROM path p JOIN graph_edges e ON e.source = p.target
             WHERE p.target NOT IN (SELECT node FROM ran))
        SELECT a.grid_x, b.grid_x FROM path JOIN ran a ON a.node = source JOIN ran b ON b.node = target""")


class Driver(GpuTest):
    def test_preload_then_report(self):
        trace = self.record("mixed")
        check_mixed(self, trace)
        self.assertEqual(trace.count("calls JOIN streams s ON s.id = stream WHERE s.kind = 1"), 9)
        self.assertEqual(trace.column("SELECT priority FROM streams WHERE name = 'urgent'"), [-1])
        self.assertEqual(trace.count("devices WHERE copy_engines > 0 AND sm_count > 0 AND greatest_priority < 0"), trace.count("devices"))
        # The recorder's clock must be CUPTI's.
        self.assertEqual(trace.count("kernels k JOIN calls c USING (correlation) WHERE k.start_ns < c.start_ns"), 0)
        self.assertEqual(trace.count("copies k JOIN api_calls c USING (correlation) WHERE name = 'cudaMemcpy' "
                                     "AND k.start_ns + k.duration_ns < c.end_ns"), 3)
        report = self.report()
        self.assertEqual((report["complete"], report["devices"][0]["operations"]["kernel"]), (True, 6))

    def test_run(self):
        self.assertIn("spin", self.whywait("run", "--require-trace", "--range", "round", self.program, "mixed").err)
        trace = self.whole_trace()
        self.assertEqual(trace.count("ranges"), 3)
        self.assertEqual(trace.count("calls WHERE stack NOT IN (SELECT stack FROM source_lines WHERE file LIKE '%program.cu')"), 0)

    def test_syncs_and_events_name_the_streams_that_kernels_ran_on(self):
        trace = self.record("every-stream")
        ran_on = trace.column("SELECT stream FROM kernels ORDER BY correlation")
        self.assertEqual((len(ran_on), len(set(ran_on))), (5, 4))
        for source in ("event_records", "syncs WHERE kind = 2", "syncs WHERE kind = 3"):
            self.assertEqual(trace.column(f"SELECT stream FROM {source} ORDER BY correlation"), ran_on, source)

    def test_kernels_that_ended_before_an_assert_keep_their_times(self):
        self.whywait("run", self.program, *"steps 25 assert launch 3 failing-sync".split())
        report = self.report()
        self.assertEqual((report["verdict"]["bound"], report["errors"][0]["code"]), ("failed", 710))
        self.assertIn("the suspect is fail (", report["verdict"]["text"])
        self.assertEqual(report["devices"][0]["operations"]["kernel"], 250)

    def test_graph_edges_survive_an_update(self):
        trace = self.record("make-graph graph update-graph graph sync")
        self.assertEqual(trace.kernels(), {"top": 2, "left": 2, "right": 2, "bottom": 2})
        self.assertCountEqual(edges(trace), DIAMOND)
        self.assertEqual(trace.count("api_calls WHERE captured"), 16)
        self.assertEqual(trace.count("api_calls WHERE NOT captured AND name LIKE 'cuLaunchKernel%'"), 0)

    @unittest.skipUnless(NESTED.exists(), "needs CUDA 13")
    def test_child_graphs_and_conditional_bodies_have_their_edges(self):
        for seed in range(6):
            self.clear()
            expected = [tuple(map(int, line.split())) for line in self.run_program([NESTED, seed]).out.splitlines()]
            self.assertCountEqual(kernel_edges(self.whole_trace()), expected, f"seed {seed}")
            self.assertEqual([limit for limit in self.report()["limits"] if "edges" in limit], [])

    def test_graph_of_kernels_and_copies_replayed_often(self):
        trace = self.record("replay 20000 sync")
        self.assertEqual(trace.count("operations WHERE duration_ns > 0"), 20000 * 52)

    def test_programmatic_launch_is_flagged(self):
        self.assertEqual(self.record("dependent sync").count("calls WHERE flags = 8"), 1)

    def test_managed_memory(self):
        self.run_program("managed")
        trace = self.whole_trace()
        if trace.notices() != ["no_migrations"]:
            self.assertEqual(trace.column("SELECT sum(bytes) FROM migrations WHERE kind = 1"), [1 << 20])

    def test_reset_and_underscore_exit(self):
        self.assertEqual(self.record("launch 100 sync reset launch 50 sync _exit 3", status=3).count("kernels WHERE duration_ns"), 150)

    def interrupt_launching(self, number):
        process = self.start("launch 1000 sync say ready launch -1")
        self.expect_line(process, "ready")
        time.sleep(0.1)
        process.send_signal(number)
        self.assertEqual(self.finish(process, -number).err, "")
        self.assertGreaterEqual(self.whole_trace().count("kernels WHERE duration_ns"), 1000)

    def test_sigterm_in_a_launch_loop(self):
        self.interrupt_launching(signal.SIGTERM)

    def test_sigint_in_a_launch_loop(self):
        self.interrupt_launching(signal.SIGINT)

    def test_hang_then_sigkill(self):
        process = self.start("launch 10 spin 30000 sync", WHYWAIT_HANG_TIMEOUT=0.5)
        self.wait_for_trace(lambda trace: trace.count("kernels WHERE duration_ns IS NULL"))
        process.kill()
        process.wait()
        self.assertEqual(self.trace().column("SELECT name FROM operations WHERE duration_ns IS NULL"), ["spin"])
        self.assertIn("spin", self.whywait("report", self.output).out)
        self.assertFalse(self.report()["complete"])

    def test_kernel_that_outlasts_the_hang_timeout_keeps_its_time(self):
        process = self.start("launch 10 spin 3500 launch 5 sync", WHYWAIT_HANG_TIMEOUT=0.3)
        self.wait_for_trace(lambda trace: trace.count("kernels WHERE duration_ns IS NULL") == 6)
        self.finish(process)
        self.assertEqual(self.whole_trace().rows("SELECT count(*), count(duration_ns), max(duration_ns) > 2e9 FROM kernels"), [(16, 16, 1)])

    def test_work_still_running_at_exit_gets_its_time(self):
        self.assertEqual(self.record("launch 1 spin 1000 launch 5").count("kernels WHERE duration_ns > 0"), 7)

    def test_long_queue_is_no_hang(self):
        trace = self.record("spin 100 " * 35 + "sync", WHYWAIT_HANG_TIMEOUT=1)
        self.assertEqual((trace.count("kernels WHERE duration_ns > 0"), trace.notices()), (35, []))

    def test_burst_after_idling(self):
        process = self.start("launch 10 sync say ready read launch 1000 sync")
        self.expect_line(process, "ready")
        time.sleep(2)
        self.finish(process)
        self.assertEqual(self.whole_trace().count("kernels WHERE duration_ns > 0"), 1010)

    def test_full_memory_loses_nothing_silently(self):
        self.run_program("launch 1 sync fill-memory launch 400000 sync")
        trace = self.trace()
        self.assertEqual(trace.count("kernels WHERE duration_ns > 0") + sum(trace.losses().values()), 400001)

    def test_range_window_keeps_work_that_is_still_queued(self):
        trace = self.record("steps 8 sync", WHYWAIT_CAPTURE_RANGE="step", WHYWAIT_SKIP=2, WHYWAIT_TAKE=3)
        self.assertEqual(trace.rows("SELECT grid_x, count(duration_ns) FROM kernels JOIN launches l ON l.id = launch GROUP BY 1"),
                         [(3, 10), (4, 10), (5, 10)])

    def test_profiler_api_window_knows_an_earlier_graph(self):
        trace = self.record("make-graph graph launch 5 profiler-start graph launch 7 profiler-stop launch 9 sync", WHYWAIT_PROFILER_API=1)
        self.assertEqual((trace.count("kernels"), trace.count("streams WHERE kind = 0")), (11, 0))
        self.assertCountEqual(edges(trace), DIAMOND)

    def test_graph_launched_after_a_window_spoils_no_time_in_it(self):
        window = "profiler-start spin 20 graph graph profiler-stop" + " graph spin 5" * 30
        trace = self.record(f"make-graph spin 1 graph {window} sync {window} sync", WHYWAIT_PROFILER_API=1)
        self.assertEqual(trace.rows("SELECT count(*), max(duration_ns) < 1e6 FROM kernels WHERE graph_node"), [(16, 1)])
        self.assertEqual(trace.count("kernels"), 18)

    def test_start_and_stop_in_a_launch_loop(self):
        process = self.start("launch 1 say ready launch -1", WHYWAIT_PAUSED=1)
        self.expect_line(process, "ready")
        for _ in range(3):
            self.whywait("start", process.pid)
            time.sleep(0.1)
            self.whywait("stop", process.pid)
        self.assertEqual(self.report()["lost_records"], 0)
        process.terminate()
        self.assertEqual(self.finish(process, -signal.SIGTERM).err, "")
        self.assertEqual(self.whole_trace().count("captures"), 3)
        self.assertEqual(self.trace().column("SELECT count(*) - count(DISTINCT correlation) FROM kernels"), [0])

    @unittest.skipUnless(shutil.which("mpirun"), "no MPI")
    def test_mpirun(self):
        allow = {"OMPI_ALLOW_RUN_AS_ROOT": 1, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1}
        self.run_program(["mpirun", "-n", 2, self.program, "launch", 5, "sync"], **allow)
        self.assertEqual([(trace.process["rank"], trace.count("kernels")) for trace in self.traces()], [(0, 5), (1, 5)])
        self.assertEqual(len({trace.process["run"] for trace in self.traces()}), 1)

    @unittest.skipUnless(os.environ.get("WHYWAIT_TEST_CUPTI12"), "WHYWAIT_TEST_CUPTI12 is not set")
    def test_cupti_12(self):
        trace = self.record("launch 100 make-graph graph sync", WHYWAIT_CUPTI=Path(os.environ["WHYWAIT_TEST_CUPTI12"], "lib", "libcupti.so.12"))
        self.assertEqual(trace.count("kernels WHERE duration_ns > 0 AND correlation IN (SELECT correlation FROM calls)"), 104)
        self.assertCountEqual(edges(trace), DIAMOND)


if __name__ == "__main__":
    main()
