import random
import resource
import signal
from concurrent.futures import ThreadPoolExecutor

from harness import *


class Endings(RecorderTest):
    def signal_when_ready(self, steps, number, status):
        self.clear()
        process = self.start(steps)
        process.earlier = list(iter(process.stdout.readline, "ready\n"))
        process.send_signal(number)
        self.assertEqual(process.wait(60), status)
        self.assertEqual(process.stderr.read(), "")
        return process

    def test_exits_keep_everything_and_the_status(self):
        for ending in ("exit", "_exit", "quick_exit"):
            trace = self.record(f"init launch 3000 {ending} 3", status=3)
            self.assertEqual((trace.count("kernels"), trace.process["ending"]), (3000, ending))

    def test_device_reset_flushes_first(self):
        process = self.start("init launch 10 call cudaDeviceReset_v3020 delivered launch 5")
        self.assertEqual(self.finish(process).out, "10\n")
        self.assertEqual(self.whole_trace().count("kernels"), 15)

    def test_work_in_exit_handlers_is_recorded(self):
        for steps, kernels in (("init launch-at-exit", 8), ("launch-at-exit init", 8), ("sync-at-exit init", 3),
                               ("launch-at-exit sync-at-exit launch-at-exit init", 13)):
            trace = self.record(f"{steps} launch 3 exit 4", status=4)
            self.assertEqual((trace.count("kernels"), trace.process["ending"], trace.notices()), (kernels, "exit", []), steps)

    def test_work_still_running_at_exit_gets_its_time(self):
        for ending in ("exit", "_exit"):
            trace = self.record(f"init launch 10 slow 400 launch 5 {ending} 0")
            self.assertEqual((trace.count("kernels"), trace.column("SELECT max(duration_ns) FROM kernels")), (16, [400_000_000]))

    def test_the_wait_at_exit_is_not_sampled_as_a_sleep_of_the_program(self):
        trace = self.record("sync-at-exit init slow 700")
        self.assertEqual(trace.count("host_samples WHERE state = 'sleeping'"), 0)
        self.assertEqual(trace.count("api_calls WHERE name = 'cudaDeviceSynchronize'"), 1)

    def test_a_given_hang_timeout_is_how_long_an_exit_waits(self):
        self.assertEqual(self.record("init slow 5600", WHYWAIT_HANG_TIMEOUT=60).column("SELECT duration_ns FROM kernels"), [5_600_000_000])

    def test_a_signal_waits_for_no_work(self):
        self.signal_when_ready("init slow 3000 say ready sleep 60000", signal.SIGINT, -signal.SIGINT)
        self.assertEqual(self.whole_trace().column("SELECT duration_ns FROM kernels"), [None])

    def test_an_exit_waits_for_no_work_after_a_fault_on_the_gpu(self):
        out_of_memory, uncorrectable_ecc, illegal_address, tensor_memory_leak = 2, 214, 700, 721
        for error in (uncorrectable_ecc, illegal_address, tensor_memory_leak):
            trace = self.record(f"init slow 20000 fail {error}", WHYWAIT_HANG_TIMEOUT=60)
            self.assertEqual(trace.column("SELECT duration_ns FROM kernels"), [None], error)
        self.assertEqual(self.record(f"init slow 400 fail {out_of_memory}").column("SELECT duration_ns FROM kernels"), [400_000_000])

    def test_a_signal_while_the_trace_is_created_leaves_no_temporary_file(self):
        self.assertEqual(self.run_program("disk interrupted init sleep 60000", -signal.SIGINT).err, "")
        self.assertEqual([path for path in self.output.iterdir() if path.suffix != ".sqlite"], [])
        self.assertEqual([trace.process for trace in self.traces() if not trace.complete()], [])

    @unsanitized
    def test_a_signal_waits_for_nothing_where_no_thread_can_start(self):
        if resource.getrlimit(resource.RLIMIT_STACK)[1] != resource.RLIM_INFINITY:
            self.skipTest("the limit on stacks cannot be raised")
        no_room_for_a_stack = 'ulimit -s 8000000 && ulimit -v 4000000 && exec "$@"'
        process = self.start(["bash", "-c", no_room_for_a_stack, "-", PROGRAM, "init", "say", "ready", "sleep", 60000])
        self.expect_line(process, "ready")
        process.terminate()
        self.assert_one_line(self.finish(process, -signal.SIGTERM).err, "no thread can be started")

    def test_kernel_that_outlasts_the_hang_timeout_keeps_its_time(self):
        process = self.start("init launch 10 slow 5000 launch 5 sync read launch 1", WHYWAIT_HANG_TIMEOUT=0.2)
        self.wait_for_trace(lambda trace: trace.count("kernels WHERE duration_ns IS NULL") == 1)
        self.assert_one_line(self.finish(process).err, "unfinished")
        trace = self.whole_trace()
        self.assertEqual(trace.rows("SELECT duration_ns, count(*) FROM kernels GROUP BY 1"), [(1500, 16), (5_000_000_000, 1)])
        self.assertEqual((trace.notices(), trace.losses()), ([], {}))

    def test_kill_keeps_what_had_finished_beside_a_running_kernel(self):
        process = self.start("init launch 10 slow 60000 launch 5 sync")
        self.wait_for_trace(lambda trace: trace.count("kernels") == 15)
        process.kill()
        self.assertEqual(self.finish(process, -signal.SIGKILL).err, "")
        self.assertEqual(self.trace().rows("SELECT duration_ns, count(*) FROM kernels GROUP BY 1"), [(1500, 15)])

    def test_exit_while_threads_launch(self):
        trace = self.record("init busy busy busy sleep 50 exit 0")
        self.assertGreater(trace.count("kernels"), 0)

    def test_signals_keep_everything_and_still_kill(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            self.signal_when_ready("init launch 3000 say ready sleep 60000", number, -number)
            trace = self.whole_trace()
            self.assertEqual((trace.count("kernels"), trace.process["ending"]), (3000, number.name))

    def test_signal_that_lands_inside_the_driver(self):
        self.signal_when_ready("init launch 10 slow-driver say ready launch -1", signal.SIGTERM, -signal.SIGTERM)
        self.assertGreaterEqual(self.whole_trace().count("kernels"), 10)

    def test_own_handlers_are_unchanged(self):
        for style, status in (("exit", 7), ("reraise", -signal.SIGTERM), ("oneshot", -signal.SIGTERM)):
            for steps in (f"handler {style} init", f"init handler {style}"):
                with self.subTest(steps):
                    process = self.signal_when_ready(f"{steps} launch 10 say ready sleep 60000", signal.SIGTERM, status)
                    self.assertEqual(process.earlier, ["was default\n"])
                    self.assertEqual(self.whole_trace().count("kernels"), 10)

    def test_ignored_signal_stays_ignored(self):
        self.signal_when_ready("handler ignore init say ready sleep 200 launch 10", signal.SIGTERM, 0)
        self.assertEqual(self.whole_trace().count("kernels"), 10)

    def test_crash_leaves_a_trace_marked_incomplete(self):
        process = self.start("init launch 3000 read crash")
        self.wait_for_trace(lambda trace: trace.count("kernels") == 3000)
        self.finish(process, -signal.SIGABRT)
        self.assertEqual((self.trace().count("kernels"), self.trace().complete()), (3000, False))

    def test_crash_at_once_leaves_a_trace_too(self):
        self.run_program("init crash", -signal.SIGABRT)
        self.assertFalse(self.trace().complete())

    def test_kill_keeps_all_that_was_delivered_two_seconds_earlier(self):
        process = self.start("init steady")
        while (delivered := int(process.stdout.readline())) == 0:
            pass
        time.sleep(2)
        process.kill()
        process.wait()
        self.assertGreaterEqual(self.trace().count("kernels"), delivered)

    @unsanitized
    def test_a_hundred_kills_at_random_moments(self):
        def kill(seed):
            output = self.directory / str(seed)
            # Each failed exec seals and reopens the trace, so most moments fall in a commit or a checkpoint.
            process = self.start("init churn", WHYWAIT_OUTPUT=output)
            while not list(output.glob("*.sqlite")):
                time.sleep(0.001)
            time.sleep(random.Random(seed).uniform(0, 0.08))
            process.kill()
            process.wait()
            (path,) = output.glob("*.sqlite")
            trace = Trace(path)
            return trace.column("PRAGMA integrity_check"), trace.count("kernels") > 0

        with ThreadPoolExecutor(2) as pool:
            outcomes = list(pool.map(kill, range(100)))
        self.assertEqual([check for check, _ in outcomes], [["ok"]] * 100)
        self.assertTrue(any(has_kernels for _, has_kernels in outcomes))

    def test_hung_kernel_is_named_before_the_job_is_killed(self):
        process = self.start(f"init push step launch 10 fault {HANG} kernel stuck sync", WHYWAIT_HANG_TIMEOUT=0.3)
        self.wait_for_trace(lambda trace: all(trace.count(f"{table} WHERE duration_ns IS NULL") for table in ("kernels", "calls")))
        process.kill()
        self.assert_one_line(self.finish(process, -signal.SIGKILL).err, "unfinished")
        trace = self.trace()
        self.assertEqual(trace.count("kernels WHERE duration_ns > 0"), 10)
        for view, name in (("operations", "stuck"), ("api_calls", "cudaDeviceSynchronize"), ("nvtx_ranges", "step")):
            self.assertEqual(trace.column(f"SELECT name FROM {view} WHERE duration_ns IS NULL"), [name])
        if WHYWAIT.exists():
            before = {path: path.read_bytes() for path in self.output.iterdir()}
            self.assertIn("stuck", self.whywait("report", self.output).out)
            self.assertEqual({path: path.read_bytes() for path in self.output.iterdir()}, before)

    def test_slow_but_steady_work_is_no_hang(self):
        trace = self.record(f"init fault {HANG} launch 1 fault 0" + " sleep 100 launch 1" * 40, WHYWAIT_HANG_TIMEOUT=1.5)
        self.assertEqual(trace.notices(), [])

    def test_work_that_never_ends_is_unfinished_at_exit(self):
        trace = self.record(f"init launch 10 fault {HANG} kernel stuck", WHYWAIT_HANG_TIMEOUT=0.3)
        self.assertEqual(trace.column("SELECT name FROM operations WHERE duration_ns IS NULL"), ["stuck"])

    def test_long_range_is_written_once(self):
        process = self.start("init push long read pop")
        self.wait_for_trace(lambda trace: trace.count("ranges"))
        self.finish(process)
        self.assertEqual(self.whole_trace().column("SELECT duration_ns > 0 FROM ranges"), [1])
