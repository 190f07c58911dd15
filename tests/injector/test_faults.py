import json
from contextlib import closing

from harness import *


class Faults(RecorderTest):
    def assert_survives(self, steps, notice, *said, **variables):
        """The program must carry on, and stderr, the trace and the report must all say what is missing."""
        process = self.run_program(f"{steps} say alive exit 5", status=5, **variables)
        self.assertTrue(process.out.endswith("alive\n"))
        self.assert_one_line(process.err, *said)
        trace = self.trace()
        self.assertEqual((trace.notices(), trace.complete()), ([notice], False))
        if WHYWAIT.exists():
            report = self.whywait("report", self.output, status=0 if trace.count("kernels") else 2)
            self.assertIn(said[0], " ".join((report.out + report.err).split()))
        return trace

    def test_missing_cupti(self):
        self.assert_survives("init launch 5", "no_cupti", "could not be loaded", "WHYWAIT_CUPTI", WHYWAIT_CUPTI="/no/libcupti.so")

    def test_old_cupti(self):
        self.assert_survives("init launch 5", "old_cupti", "older than CUDA 12", STANDIN_CUPTI_VERSION=18)

    def test_cupti_that_refuses(self):
        self.assert_survives(f"fault {REFUSE} init launch 5", "cupti_refused", "refused to trace")

    def test_real_cupti_12_loads_and_its_refusal_without_a_driver_is_reported(self):
        library = Path(os.environ.get("WHYWAIT_TEST_CUPTI12", "/nonexistent"), "lib", "libcupti.so.12")
        if not library.exists() or SANITIZED:
            self.skipTest("WHYWAIT_TEST_CUPTI12 names no CUPTI 12, or this build has sanitizers")
        script = f"import ctypes; ctypes.CDLL('{LIBRARY}').InitializeInjection()"
        self.run_program(["python3", "-c", script], WHYWAIT_CUPTI=library, LD_LIBRARY_PATH="", CUDA_VISIBLE_DEVICES="-1")
        if not self.traces():
            self.skipTest("this machine has a driver")
        self.assertEqual(self.trace().notices(), ["cupti_refused"])
        self.assertIn(self.trace().process["cupti_version"], range(19, 29))

    def test_cupti_that_silently_records_nothing(self):
        self.assert_survives(f"init launch 5 fault {SILENT} launch 7", "missing_kernels", "7 of 12 kernel launches")

    def test_launches_made_while_the_writer_works_are_counted(self):
        steps = f"init fault {SILENT}" + " threads 4 400 sleep 1" * 100
        self.assert_survives(steps, "missing_kernels", "160000 of 160000 kernel")

    def test_cupti_that_shuts_down(self):
        self.assert_survives("init fatal sleep 100 launch 5", "cupti_failed", "CUPTI shut down")

    def test_profiler_that_came_first(self):
        self.assert_survives("subscribe init launch 5", "other_profiler", "Another profiler")

    def test_profiler_that_takes_over(self):
        for step in ("profile", "subscribe"):
            self.clear()
            trace = self.assert_survives(f"init launch 5 {step} launch 7", "takeover", "took CUPTI over")
            self.assertEqual((trace.count("kernels"), trace.count("calls")), (5, 5))
        self.assertEqual(self.run_program("init subscribe").out, "subscribed 0\n")

    @unsanitized
    def test_another_injected_tool_is_still_started(self):
        tool = STANDIN / "libstandin_tool.so"
        self.assert_survives("init launch 5", "other_profiler", "Another tool is injected", CUDA_INJECTION64_PATH=tool)
        self.assertEqual(self.run_program("init", CUDA_INJECTION64_PATH=tool).out, "the other tool started\n")

    def test_lost_records_are_counted(self):
        for fault, reason in ((DROP, "dropped"), (UNTIMED, "untimed")):
            self.clear()
            self.assert_one_line(self.run_program(f"init launch 5 fault {fault} launch 7").err, "lost")
            self.assertEqual((self.trace().count("kernels"), self.trace().losses()), (5, {reason: 7}))
            if WHYWAIT.exists():
                report = json.loads(self.whywait("report", self.output, "--format", "json").out)
                self.assertEqual(report["processes"][0]["lost_records"], 7)

    def test_unreadable_record_spares_those_before_it(self):
        self.run_program(f"init launch 5 fault {UNREADABLE} launch 1")
        self.assertEqual((self.trace().count("kernels"), self.trace().losses()), (5, {"unreadable": 1}))

    def test_migrations_that_cannot_be_recorded_are_named(self):
        process = self.run_program("init call cuMemAllocManaged call cuMemAllocManaged", STANDIN_NO_MIGRATIONS=1)
        self.assert_one_line(process.err, "managed memory")
        self.assertEqual(self.trace().notices(), ["no_migrations"])

    def test_unwritable_directory(self):
        (self.directory / "file").write_text("kept")
        process = self.run_program("init launch 9000 say alive", WHYWAIT_OUTPUT="file/below")
        self.assert_one_line(process.err, "file/below", "Not a directory", "WHYWAIT_OUTPUT")
        self.assertEqual((process.out, (self.directory / "file").read_text()), ("alive\n", "kept"))

    def test_full_disk(self):
        for steps, cause in (("disk full", "full"), ("limit 1500000", "File too large")):
            self.clear()
            trace = self.assert_survives(f"init launch 10 failed-exec {steps} launch 60000", "write_failed", cause)
            self.assertEqual(trace.column("PRAGMA integrity_check"), ["ok"])
            self.assertGreaterEqual(trace.count("kernels"), 10)

    @unsanitized
    def test_full_disk_takes_its_notice_behind_a_commit_of_any_size(self):
        for launches in range(8400, 9400, 100):
            self.clear()
            self.assert_survives(f"init launch 10 failed-exec disk full launch {launches}", "write_failed", "full")

    @unsanitized
    def test_host_that_reuses_the_recorders_descriptors_keeps_its_files(self):
        files = [self.directory / str(number) for number in range(3, 20)]
        for variables in ({}, {"WHYWAIT_PAUSED": 1}):
            self.clear()
            for file in files:
                file.write_text("the host's own data")
            process = self.run_program("init launch 10 failed-exec reuse-descriptors launch 9000 sleep 100", **variables)
            self.assertEqual({file.read_bytes() for file in files}, {b"the host's own data"})
            self.assert_one_line(process.err, "closed the recorder's file descriptors")
            self.assertEqual((self.trace().complete(), self.trace().column("PRAGMA integrity_check")), (False, ["ok"]))

    def test_trace_that_is_removed_while_recording(self):
        process = self.start("init launch 10 failed-exec read launch 10")
        process.stdout.readline()
        self.clear()
        self.assert_one_line(self.finish(process).err, "removed", "WHYWAIT_OUTPUT")

    def test_file_system_without_locks(self):
        self.assertEqual(self.record("disk lockless init launch 9000").count("kernels"), 9000)

    @needs_whywait
    def test_live_trace_is_not_edited_even_without_locks(self):
        process = self.start("disk lockless init launch 10 failed-exec read launch 10")
        process.stdout.readline()
        self.assertIn("still being recorded", self.whywait("resolve", self.output, status=2).err)
        live = self.trace()
        self.finish(process)
        self.assertEqual(self.whole_trace().count("kernels"), 20)

        snapshot = sqlite3.connect(":memory:")
        self.addCleanup(snapshot.close)
        live.database.backup(snapshot)
        snapshot.execute("UPDATE process SET value = 'elsewhere' WHERE key = 'host'")
        for age, status in ((0, 2), (60, 0)):
            snapshot.execute("UPDATE process SET value = ? WHERE key = 'origin_ns'", [time.time_ns() - age * 10**9])
            snapshot.execute("UPDATE process SET value = 0 WHERE key = 'last_write_ns'")
            snapshot.commit()
            with closing(sqlite3.connect(self.directory / "remote.sqlite")) as remote:
                snapshot.backup(remote)
            self.whywait("resolve", "remote.sqlite", status=status)

    @unsanitized
    def test_stalled_writer_costs_records_but_neither_time_nor_unbounded_memory(self):
        process = self.start("init failed-exec disk stalled launch 1200000 say launched read disk fine")
        list(iter(process.stdout.readline, "launched\n"))
        status = Path(f"/proc/{process.pid}/status").read_text()
        self.assertLess(int(status.split("VmHWM:")[1].split()[0]), 200_000)
        self.assert_one_line(self.finish(process).err, "backlog")
        trace = self.trace()
        self.assertEqual(trace.count("kernels") + trace.count("calls") + trace.losses()["backlog"], 2 * 1200000)

    def test_exit_gives_up_on_a_stalled_disk_or_cupti(self):
        stuck = [self.start(f"init failed-exec launch 5 {step} exit 4") for step in ("disk stalled", f"fault {STUCK_FLUSH}")]
        for process in stuck:
            self.assert_one_line(self.finish(process, 4).err, "end of the run is missing")
        self.assertEqual([trace.complete() for trace in self.traces()], [False, False])

    def test_bad_variables_are_named(self):
        for name, value in (("WHYWAIT_DELAY", "1,5"), ("WHYWAIT_DURATION", "nan"), ("WHYWAIT_MAX_SIZE", "12"),
                            ("WHYWAIT_STACKS", "\x1b[2J\n"), ("WHYWAIT_TAKE", "3"), ("WHYWAIT_SKIP", "-1")):
            process = self.run_program("init launch 5", **{name: value})
            self.assert_one_line(process.err, name)
            self.assertNotIn("\x1b", process.err)
        self.assertFalse(self.output.exists())
