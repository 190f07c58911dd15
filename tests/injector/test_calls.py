"""Which calls are recorded, what they do to the links of events, and the records of CUPTI 13.1 and later.

All records here are simulated, after CUPTI's headers.
"""

import contextlib
import json
import re

from harness import *
from mixed import check_mixed

RECORD, SYNC = "event cuEventRecord 64", "event cuEventSynchronize 64"
RECORDING_GRAPH = 900


def classified():
    """The names of calls.txt, as (watched, ignored)."""
    sections = re.split(r"^\[(watched|ignored)\b.*\n", Path(__file__).with_name("calls.txt").read_text(), flags=re.M)
    names = {"watched": set(), "ignored": set()}
    for kind, text in zip(sections[1::2], sections[2::2]):
        names[kind].update(text.split())
    return names["watched"], names["ignored"]


def listed_name(name):
    """The driver's versions are kept apart, since the recorder reads their parameters."""
    return re.sub(r"_pt(sz|ds)|_v\d{4,}", "", name)


def calls_in(headers):
    text = "".join((Path(headers) / f"cupti_{domain}_cbid.h").read_text() for domain in ("driver", "runtime"))
    return {listed_name(name) for name in re.findall(r"_TRACE_CBID_([_a-z]\w*) *=", text)}


def unversioned(name):
    return re.sub(r"_v\d$", "", name)


class Classification(RecorderTest):
    def check_headers(self, headers):
        watched, ignored = classified()
        new = {name for name in calls_in(headers) if name not in watched and unversioned(name) not in ignored}
        self.assertEqual(sorted(new), [], "Decide on these in injector/cupti/apis.cpp and the analyzer's api_names.cpp, then in calls.txt")

    def test_every_call_in_the_headers_of_this_build_is_classified(self):
        cache = (BUILD / "CMakeCache.txt").read_text()
        self.check_headers(re.search(r"^CUPTI_INCLUDE:\w+=(.*)", cache, re.M)[1])

    def test_every_call_in_the_headers_of_other_versions_is_classified(self):
        for variable in ("WHYWAIT_TEST_CUPTI12", "WHYWAIT_TEST_CUPTI13"):
            with self.subTest(variable):
                if variable not in os.environ:
                    self.skipTest(f"{variable} is not set")
                self.check_headers(next(Path(os.environ[variable]).glob("targets/*/include/cupti_driver_cbid.h")).parent)

    def test_the_recorder_watches_just_those_listed_so(self):
        watched, ignored = classified()
        self.assertEqual({unversioned(name) for name in watched} & ignored, set())
        seen = set()
        names = sorted(watched | ignored)
        for first in range(0, len(names), 500):  # The stand-in has no more ids to spare.
            out = self.run_program("init watched", STANDIN_NEWER_CALLS=" ".join(names[first:first + 500])).out
            seen.update(listed_name(name) for name in out.split())
        self.assertEqual(seen, watched)


class Calls(RecorderTest):
    def record(self, steps, **variables):
        newer = [word for word in steps.split() if word.startswith("cu")]
        return super().record(steps, STANDIN_NEWER_CALLS=" ".join(newer), **variables)

    def test_calls_that_launch_wait_or_free_are_timed(self):
        names = ["cuGraphLaunchWithArguments", "cudaExecutionCtxSynchronize_v13010", "cudaExecutionCtxWaitEvent_v13010",
                 "cudaGraphicsMapResources_v3020", "cudaMemPoolDestroy_v11020", "cuDevicePrimaryCtxRelease_v2"]
        trace = self.record("init " + " ".join(f"call {name}" for name in names))
        self.assertEqual(trace.column("SELECT name FROM api_calls ORDER BY correlation"), [name.split("_")[0] for name in names])

    def test_work_that_leaves_no_operation_has_its_stream(self):
        positions = {"cuGraphicsMapResources": 2, "cuGraphicsUnmapResources": 2, "cuMemMapArrayAsync": 2, "cuLaunchHostFunc_v2": 0,
                     "cuMemPrefetchBatchAsync": 7, "cuMemDiscardAndPrefetchBatchAsync": 7, "cuMemDiscardBatchAsync": 4,
                     "cuMemBatchDecompressAsync": 4, "cuGLMapBufferObjectAsync_v2": 3, "cuGLUnmapBufferObjectAsync": 1}
        trace = self.record("init " + " ".join(f"call-with {name} {'1,' * at}13" for name, at in positions.items()))
        self.assertEqual(trace.column("SELECT number FROM calls JOIN streams s ON s.id = stream"), [13] * len(positions))

    def test_cupti_is_emptied_before_a_context_may_go(self):
        retain, release = "call cuDevicePrimaryCtxRetain", "call cuDevicePrimaryCtxRelease_v2"
        for ending in (release, f"{retain} {retain} {release} {release}", "call cuGreenCtxDestroy", "call cudaExecutionCtxDestroy_v13010"):
            with self.subTest(ending):
                steps = f"init sleep 50 launch 5 {ending} delivered"
                self.assertEqual(self.run_program(steps, STANDIN_NEWER_CALLS=ending.split()[-1]).out, "5\n")

    def is_linked_after(self, steps, before=""):
        trace = self.record(f"init {before} {RECORD} {steps} {SYNC} {RECORD} {SYNC}")
        records = trace.column("SELECT link FROM event_records ORDER BY correlation")
        (event, link), (_, next_link) = trace.rows("SELECT event, link FROM syncs ORDER BY correlation")
        self.assertEqual(next_link, records[1])
        self.assertIn((event, link), [(None, None), (1, records[0])])
        return link is not None

    def test_an_event_recorded_without_a_stream_loses_its_link(self):
        for steps in ("call-with cuCtxRecordEvent 1,64", "call-with cuGreenCtxRecordEvent 1,64", "launch-with-event 7",
                      "call-with cudaExecutionCtxRecordEvent_v13010 1,64", "launch-with-event 12", "destroy-context"):
            self.assertFalse(self.is_linked_after(steps), steps)
        self.assertTrue(self.is_linked_after("call-with cuCtxRecordEvent 1,80 launch-with-event 8"))

    def test_an_event_that_a_graph_records_loses_its_link_at_each_launch(self):
        launch = "call-with cuGraphLaunch 5,0"
        instantiate = f"call-with cuGraphInstantiateWithFlags &5,{RECORDING_GRAPH}"
        for making in (instantiate, f"call-with cuGraphExecUpdate_v2 5,{RECORDING_GRAPH}",
                       f"call-with cuGraphExecChildGraphNodeSetParams 5,1,{RECORDING_GRAPH}",
                       "call-with cuGraphExecEventRecordNodeSetEvent 5,1,64", "call-with cuGraphExecNodeSetParams 5,1,&7:0:64"):
            self.assertFalse(self.is_linked_after(launch, making), making)
        self.assertFalse(self.is_linked_after("call cuGraphLaunchWithArguments", instantiate))
        self.assertTrue(self.is_linked_after("call-with cuGraphLaunch 6,0", f"{instantiate} {launch}"))
        self.assertTrue(self.is_linked_after(launch, f"{instantiate} call-with cuGraphInstantiateWithFlags &5,1"))

    def test_an_event_that_another_process_can_record_has_no_links(self):
        for sharing in ("cuIpcGetEventHandle 0,64", "cuIpcOpenEventHandle &64"):
            steps = f"init call-with {sharing} call cuProfilerStart {RECORD} {SYNC} event cuEventDestroy_v2 64 {RECORD} {SYNC}"
            trace = self.record(steps, WHYWAIT_PROFILER_API=1)
            self.assertEqual(trace.column("SELECT link IS NULL FROM syncs ORDER BY correlation"), [1, 0], sharing)

    def test_a_capture_for_graphics_ends(self):
        trace = self.record("init call cuStreamBeginCaptureToCig call cuStreamEndCaptureToCig make-graph")
        self.assertEqual(trace.count("api_calls WHERE name = 'cuStreamEndCaptureToCig'"), 1)


class NewerRecords(RecorderTest):
    def test_real_records_grown_to_the_sizes_of_13_2(self):
        check_mixed(self, self.record([PROGRAM, "init", "play", SOURCE / "tests" / "standin" / "h100_mixed.capture"], STANDIN_CUPTI_VERSION=130200))

    def test_green_contexts_in_either_record(self):
        for version in (24, 130100, 130200):
            trace = self.record("init green 16 launch 1", STANDIN_CUPTI_VERSION=version)
            self.assertEqual(trace.rows("SELECT * FROM contexts"), [(1, 0, None, None), (2, 0, 1, 16)], version)

    def test_host_functions_have_their_times_from_13_1(self):
        steps = "init stream 0 host-function 100 300 host-node 100 500"
        query = ("SELECT c.name, h.duration_ns, h.start_ns - c.start_ns >= 100000, s.number, h.graph_node, t.tid FROM host_functions h "
                 "JOIN api_calls c USING (correlation) JOIN streams s ON s.id = h.stream JOIN threads t ON t.id = h.thread ORDER BY 2")
        self.assertEqual(self.record(steps, STANDIN_CUPTI_VERSION=130100).rows(query),
                         [("cuLaunchHostFunc", 300000, 1, 13, None, 4242), ("cuGraphLaunch", 500000, 1, 13, 3 << 32 | 9, 4242)])
        self.assertEqual(self.record(steps).count("host_functions"), 0)

    def verdict(self, step, version):
        self.record("init stream 0 " + f"launch 1 {step} sync-stream 20000 " * 4, STANDIN_CUPTI_VERSION=version, WHYWAIT_HOST_SAMPLES=0)
        (process,) = json.loads(self.whywait("report", self.output, "--format", "json").out)["processes"]
        return json.dumps(process["verdict"])

    @needs_whywait
    def test_a_late_sync_is_blamed_on_a_host_function_only_if_that_still_ran(self):
        self.assertIn("host callback", self.verdict("host-function 0 1", 130001))
        self.assertNotIn("host callback", self.verdict("host-function 0 0", 130100))
        self.assertIn("host callback", self.verdict("host-function 0 20000", 130100))
        self.assertIn("host callback", self.verdict("host-node 0 20000", 130100))

    @needs_whywait
    def test_a_fix_rests_on_the_times_of_host_functions_where_there_are_any(self):
        def findings(duration):
            copy = shutil.copy(SOURCE / "tests" / "recordings" / "host_functions.slow.sqlite", self.directory / f"{duration}.sqlite")
            with contextlib.closing(sqlite3.connect(copy)) as database, database:
                database.execute("DROP TABLE IF EXISTS host_functions")
                database.execute(f"CREATE TABLE host_functions AS SELECT o.end_ns + 5000 AS start_ns, {duration} AS duration_ns, c.correlation "
                                 "FROM api_calls c JOIN operations o ON o.correlation = c.correlation - 1 WHERE c.name = 'cudaLaunchHostFunc'")
            return json.dumps(json.loads(self.whywait("report", copy, "--format", "json").out)["processes"][0]["findings"])

        long, short = findings(520_000), findings(10_000)
        self.assertEqual(("offload_callbacks" in long, "inferred" in long, "offload_callbacks" in short), (True, False, False))


@unsanitized
class Clock(RecorderTest):
    def test_under_wsl_all_times_keep_the_pace_of_cuptis_clock(self):
        started = time.time_ns()
        preloaded = {"LD_PRELOAD": f"{STANDIN / 'libstandin_wayward_clock.so'} {LIBRARY}"}
        process = self.start("push all init launch 1 sleep 100 launch 1 say half read launch 1 pop", preloaded, STANDIN_WSL=1)
        self.expect_line(process, "half")
        (self.directory / "set-back").touch()
        self.send_line(process)
        self.finish(process)
        trace = self.whole_trace()
        self.assertEqual(trace.count("kernels k JOIN api_calls c USING (correlation) WHERE k.start_ns BETWEEN c.start_ns AND c.end_ns"), 3)
        self.assertEqual(trace.count("kernels k JOIN nvtx_ranges r ON k.start_ns BETWEEN r.start_ns AND r.end_ns"), 3)
        self.assertTrue(started <= trace.process["origin_ns"] <= time.time_ns())
        moment, real = trace.rows("SELECT time_ns, realtime_ns FROM clocks ORDER BY rowid DESC")[0]
        self.assertGreater(trace.process["origin_ns"] + moment - real, 60e9)
