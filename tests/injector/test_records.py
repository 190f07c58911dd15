import json
import subprocess

from harness import *
from mixed import check_mixed

CAPTURE = SOURCE / "tests" / "standin" / "h100_mixed.capture"


class Records(RecorderTest):
    def test_real_records_in_shuffled_order(self):
        trace = self.record([PROGRAM, "init", "play", CAPTURE])
        check_mixed(self, trace)
        self.assertEqual(trace.rows("SELECT bytes, count FROM copies WHERE count > 1"), [(128, 2)])
        self.assertEqual(trace.count("overheads WHERE kind = 2"), 2)

    def test_record_layouts_of_cupti_12(self):
        for version in (19, 22, 24, 26):
            with self.subTest(version):
                trace = self.record([PROGRAM, "init", "play", CAPTURE], STANDIN_CUPTI_VERSION=version)
                check_mixed(self, trace)
                self.assertEqual(trace.column("SELECT max(count) FROM copies"), [2 if version >= 26 else 1])

    def test_both_ways_in(self):
        for how in [INJECTED] if SANITIZED else [PRELOADED, INJECTED, {"CUDA_INJECTION64_PATH": LIBRARY}]:
            trace = self.record("init push solve launch 5 pop", how=how)
            self.assertEqual((trace.count("kernels"), trace.column("SELECT name FROM nvtx_ranges")), (5, ["solve"]))

    def test_identity_holds_scheduling_settings_and_no_other_variable(self):
        trace = self.record([PROGRAM, "init", "say", "it's"], CUDA_DEVICE_MAX_CONNECTIONS=1, CUDA_TOKEN="hunter2", WHYWAIT_LABEL="a'b")
        self.assertEqual(trace.rows("SELECT * FROM settings"), [("CUDA_DEVICE_MAX_CONNECTIONS", "1")])
        self.assertNotIn(b"hunter2", trace.path.read_bytes())
        self.assertTrue(trace.process["command"].endswith(" init say 'it'\\''s'"))
        self.assertEqual((trace.process["label"], trace.process["cupti_version"]), ("a'b", 130001))
        self.assertEqual(trace.rows("SELECT * FROM pragma_application_id, pragma_user_version"), [(0x57687957, 2)])

    def test_device_carries_its_saved_probe(self):
        (self.directory / "whywait").mkdir()
        (self.directory / "whywait" / "probe-GPU-00112233-4455-6677-8899-aabbccddeeff.json").write_text("{}")
        trace = self.record("init stream 0")
        self.assertEqual(
            trace.rows("SELECT name, copy_engines, sm_count, registers_per_sm, greatest_priority, probe FROM devices"),
            [("Stand-in GPU", 3, 132, None, -5, "{}")],
        )

    def test_many_threads_give_exact_counts_in_under_100_bytes_each(self):
        trace = self.record("init threads 12 8000")
        self.assertEqual(trace.column("SELECT count(*) FROM kernels GROUP BY stream"), [8000] * 12)
        self.assertEqual(trace.count("(SELECT correlation FROM kernels INTERSECT SELECT correlation FROM calls)"), 96000)
        self.assertLess(trace.path.stat().st_size / 96000, 100)

    def test_correlations_do_not_wrap(self):
        trace = self.record("init launch 20", STANDIN_FIRST_CORRELATION=2**32 - 10)
        self.assertEqual(trace.column("SELECT correlation FROM calls"), list(range(2**32 - 10, 2**32 + 10)))

    def test_nvtx_in_all_its_forms(self):
        trace = self.record("push gone pop push early init stream 0 nvtx pop push open")
        self.assertEqual(
            trace.rows("SELECT name, domain, start_ns < 0, sign(duration_ns) FROM nvtx_ranges ORDER BY start_ns"),
            [("early", None, 1, 1), ("wide é", None, 0, 1), ("registered", "library", 0, 1), ("mark", None, 0, 0),
             ("across threads", None, 0, 1), ("open", None, 0, None)],
        )
        self.assertEqual(trace.column("SELECT name FROM threads"), ["solver"])
        self.assertIn((13, "uploads"), trace.rows("SELECT number, name FROM streams"))

    def test_graph_has_its_edges_and_captured_work_did_not_run(self):
        trace = self.record("init stream 0 make-graph graph graph launch 1")
        self.assertEqual(trace.kernels(), {"top": 2, "left": 2, "right": 2, "bottom": 2, "_Z4workv": 1})
        self.assertEqual(trace.column("SELECT captured FROM api_calls WHERE name = 'cuLaunchKernel'"), [1, 1, 1, 1, 0])
        self.assertCountEqual(
            trace.rows("SELECT DISTINCT a.name, b.name, programmatic FROM graph_edges "
                       "JOIN operations a ON a.graph_node = source JOIN operations b ON b.graph_node = target"),
            [("top", "left", 0), ("top", "right", 0), ("left", "bottom", 0), ("right", "bottom", 1)],
        )
        self.assertEqual(trace.column("SELECT number FROM calls JOIN streams s ON s.id = stream"), [13, 13])

    def test_graph_launched_after_a_window_spoils_no_time_in_it(self):
        window = "call cuProfilerStart graph graph launch 1 call cuProfilerStop graph launch 1 graph"
        trace = self.record(f"init make-graph {window} {window} until-paused graph launch 1 {window}", WHYWAIT_PROFILER_API=1)
        self.assertEqual(trace.rows("SELECT duration_ns, count(*) FROM kernels GROUP BY 1"), [(1500, 3 * 9)])
        self.assertEqual(trace.count("kernels WHERE correlation NOT IN (SELECT correlation FROM calls)"), 0)

    def test_window_that_closes_inside_a_call_leaves_later_calls_their_numbers(self):
        steps = "init call cuProfilerStart sync-stream 600000 until-paused call cuProfilerStart launch 5"
        trace = self.record(steps, WHYWAIT_PROFILER_API=1, WHYWAIT_DURATION=0.3)
        self.assertEqual(trace.column("SELECT count(DISTINCT correlation) FROM kernels"), [5])

    def test_child_graph_has_its_edges(self):
        trace = self.record("init nested-graph")
        self.assertCountEqual(
            trace.rows("SELECT coalesce(a.name, 'child'), coalesce(b.name, 'child') FROM graph_edges "
                       "LEFT JOIN operations a ON a.graph_node = source LEFT JOIN operations b ON b.graph_node = target"),
            [("before", "top"), ("top", "left"), ("top", "right"), ("left", "bottom"), ("right", "bottom"), ("bottom", "child"),
             ("child", "after")],
        )
        self.assertEqual(trace.count("graph_nodes WHERE parent = (SELECT id FROM graph_nodes WHERE kind = 5)"), 4)

    def test_wait_is_not_linked_to_a_destroyed_event_or_across_a_pause(self):
        record, sync = "event cuEventRecord 64", "event cuEventSynchronize 64"
        on, off = "call cuProfilerStart", "call cuProfilerStop"
        steps = f"init {on} {record} {sync} event cuEventDestroy_v2 64 {sync} {record} {off} {record} {on} {sync}"
        trace = self.record(steps, WHYWAIT_PROFILER_API=1)
        first = trace.column("SELECT link FROM event_records")[0]
        self.assertEqual(trace.rows("SELECT event, link FROM syncs"), [(1, first), (None, None), (None, None)])

    def test_peer_copy_and_programmatic_launch(self):
        trace = self.record("init peer 4096 dependent")
        self.assertEqual(trace.rows("SELECT direction, bytes, source_device, destination_device FROM copies"), [(5, 4096, 0, 1)])
        self.assertEqual(trace.column("SELECT flags FROM calls"), [0, 8])

    def test_stacks_can_be_turned_off(self):
        self.assertEqual(self.record("init launch 1 sync").count("calls WHERE stack IN (SELECT stack FROM stack_frames)"), 2)
        self.assertEqual(self.record("init launch 1 sync", WHYWAIT_STACKS=0).count("stack_frames"), 0)

    @needs_whywait
    def test_analyzer_reads_it_without_changing_it(self):
        trace = self.record("init launch 30 peer 64 sync")
        before = trace.path.read_bytes()
        (process,) = json.loads(self.whywait("report", self.output, "--format", "json").out)["processes"]
        self.assertEqual(process["devices"][0]["operations"], {"kernel": 30, "copy": 1, "memset": 0})
        self.assertEqual((process["complete"], process["lost_records"], trace.path.read_bytes()), (True, 0, before))

    def test_documented_queries_run(self):
        process = self.start([PROGRAM, "init", "push", "step", "play", CAPTURE, "pop", "read"])
        self.wait_for_trace(lambda trace: trace.count("host_samples"))  # A short program may end before the first.
        self.assertEqual(self.finish(process).err, "")
        trace = self.whole_trace()
        text = (SOURCE / "docs" / "schema.md").read_text()
        queries = [block.split("```")[0] for block in text.split("```sql\n")[1:]]
        self.assertGreater(len(queries), 3)
        with_buffers = self.record([STANDIN / "standin_buffers", *"init alloc cuMemAlloc_v2 4096 64 scale 4096 0 0 0".split()])
        for query in queries:
            self.assertNotEqual((with_buffers if "buffer_uses" in query else trace).rows(query), [], query)
        for name in trace.column("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"):
            self.assertIn(f"`{name}`", text)


@unsanitized
class Guest(RecorderTest):
    def test_exports_only_its_entry_points_and_needs_only_libc(self):
        symbols = subprocess.check_output(["nm", "-D", "--defined-only", LIBRARY], text=True)
        self.assertEqual(symbols.split()[2::3], ["InitializeInjection", "InitializeInjectionNvtx2", "InitializeInjectionNvtxExtension",
                                                 "whywait_attach", "whywait_begin", "whywait_end", "whywait_is_open", "whywait_note_tensor"])
        dynamic = subprocess.check_output(["readelf", "-d", LIBRARY], text=True)
        for needed in [line.split("[")[1] for line in dynamic.splitlines() if "NEEDED" in line]:
            self.assertRegex(needed, r"^(ld-linux|lib(c|m|dl|rt|pthread)\.so)")

    def test_does_nothing_without_cuda(self):
        script = "ls /proc/$$/task | wc -l; grep -c cupti /proc/$$/maps; grep SigCgt /proc/$$/status"
        self.assertEqual(self.run_program(["bash", "-c", script]).out, self.run_program(["bash", "-c", script], how={}).out)
        self.assertEqual(self.run_program("push a pop", WHYWAIT_DELAY="nonsense").err, "")
        self.assertFalse(self.output.exists())

    def test_closed_stderr_does_not_kill_the_host(self):
        process = self.start("read init say alive", WHYWAIT_DELAY="nonsense")
        process.stderr.close()
        self.send_line(process)
        self.expect_line(process, "alive")
        self.assertEqual(process.wait(), 0)
