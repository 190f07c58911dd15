import socket

from harness import *


class Windows(RecorderTest):
    def test_range_with_skip_and_take(self):
        trace = self.record("init launch 1 steps 8", WHYWAIT_CAPTURE_RANGE="step", WHYWAIT_SKIP=2, WHYWAIT_TAKE=3)
        self.assertEqual(trace.kernels(), {"step2": 10, "step3": 10, "step4": 10})
        self.assertEqual((trace.count("calls"), trace.count("ranges"), trace.count("captures")), (30, 3, 1))

    def test_range_that_opens_before_cuda_starts(self):
        trace = self.record("push all init launch 3 pop launch 4", WHYWAIT_CAPTURE_RANGE="all", WHYWAIT_TAKE=1)
        self.assertEqual(trace.count("kernels"), 3)

    def test_range_that_never_opens(self):
        self.assertEqual(self.record("init steps 2", WHYWAIT_CAPTURE_RANGE="stpe").notices(), ["no_window"])

    def test_a_call_that_is_held_up_past_a_windows_end_takes_none_of_its_work_away(self):
        steps = ("init make-graph call cuProfilerStart graph hold-call kernel inside call cuProfilerStop "
                 "release-call cudaDeviceSynchronize_v3020 kernel after")
        kernels = self.record(steps, WHYWAIT_PROFILER_API=1).kernels()
        self.assertEqual((kernels.get("inside"), kernels.get("after")), (1, None))

    def test_profiler_api_knows_earlier_streams_and_graphs(self):
        on, off = "call cuProfilerStart", "call cuProfilerStop"
        steps = f"init stream -2 make-graph kernel a {on} graph {off} kernel b {on} kernel c {off} kernel d"
        trace = self.record(steps, WHYWAIT_PROFILER_API=1)
        self.assertCountEqual(trace.kernels(), ["top", "left", "right", "bottom", "c"])
        self.assertEqual((trace.count("graph_edges"), trace.count("captures WHERE end_ns > start_ns")), (4, 2))
        self.assertEqual(trace.rows("SELECT kind, priority FROM streams WHERE number = 13"), [(2, -2)])
        self.assertEqual(len(self.record(steps).kernels()), 8)

    def test_delay_and_duration(self):
        trace = self.record("init kernel early until-recorded kernel inside until-paused kernel late", WHYWAIT_DELAY=2, WHYWAIT_DURATION=1.5)
        self.assertEqual(trace.kernels(), {"inside": 1})
        ((start, end),) = trace.rows("SELECT start_ns, end_ns FROM captures")
        self.assertGreaterEqual(start, 1.999e9)
        self.assertGreaterEqual(end - start, 1.499e9)

    def test_size_limit_gives_a_clean_stop(self):
        process = self.run_program("init until-paused-launching launch 1000 say alive", WHYWAIT_MAX_SIZE="6M")
        self.assert_one_line(process.err, "size limit")
        trace = self.whole_trace()
        self.assertEqual((trace.notices(), trace.count("captures WHERE end_ns > 0")), (["size_limit"], 1))
        self.assertEqual(trace.count("(SELECT correlation FROM calls EXCEPT SELECT correlation FROM kernels)"), 0)
        self.assertTrue(4e6 < trace.path.stat().st_size < 12e6, trace.path.stat().st_size)


@needs_whywait
class Servers(RecorderTest):
    def serve(self, server, request):
        self.send_line(server, request)
        self.expect_line(server, "done")

    def armed(self, steps="init say ready serve", **variables):
        server = self.start(steps, **{"WHYWAIT_PAUSED": 1, **variables})
        self.expect_line(server, "ready")
        return server

    def test_start_and_stop_repeatedly(self):
        server = self.armed()
        for window in ("first", "second"):
            self.serve(server, "outside")
            self.assertIn("recording into", self.whywait("start", server.pid).out)
            self.serve(server, window)
            self.assertIn(str(self.output), self.whywait("stop", server.pid).out)
            self.assertIn(window, self.whywait("report", self.output).out)
        self.whywait("stop", server.pid)
        self.finish(server)
        self.assertEqual(self.whole_trace().kernels(), {"first": 10, "second": 10})

    def test_workers_are_reached_through_their_parent(self):
        server = self.start([WHYWAIT, "run", "--paused", "sh", "-c", '"$0" fork init say ready serve join; true', PROGRAM], how={})
        self.expect_line(server, "ready")
        self.whywait("start", server.pid)
        self.serve(server, "request")
        self.assertIn("whywait start", self.finish(server).err)
        self.assertEqual(self.whole_trace().kernels(), {"request": 10})

    def test_no_network_port_is_opened(self):
        server = self.armed()
        links = [os.readlink(path) for path in Path(f"/proc/{server.pid}/fd").iterdir()]
        (inode,) = [link[8:-1] for link in links if link.startswith("socket:")]
        self.assertIn(f" {inode} @whywait-", Path("/proc/net/unix").read_text())

    def test_refusals_name_their_cause(self):
        self.assertIn("--paused", self.whywait("start", self.armed(WHYWAIT_PAUSED=0).pid, status=2).err)
        self.assertIn("no process", self.whywait("stop", 2**30, status=2).err)
        self.assertIn("no more", self.whywait("start", self.armed(STANDIN_CUPTI_VERSION=18).pid, status=2).err)

    @unittest.skipUnless(os.geteuid() == 0, "needs root, to act as a second user")
    def test_another_user_gets_no_answer(self):
        server = self.armed()

        def reply_to(user):
            with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as client:
                name = f"\0whywait-{os.stat('/proc/self/ns/pid').st_ino}-{server.pid}"
                os.seteuid(user)
                try:
                    client.connect(name)
                finally:
                    os.seteuid(0)
                try:
                    client.send(b"+")
                    return client.recv(1)
                except (BrokenPipeError, ConnectionResetError):
                    return b""

        self.assertEqual(reply_to(65534), b"")
        self.serve(server, "stranger")
        self.assertEqual(reply_to(0), b"y")
        self.serve(server, "owner")
        self.finish(server)
        self.assertEqual(self.whole_trace().kernels(), {"owner": 10})
