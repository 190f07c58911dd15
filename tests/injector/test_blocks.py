"""whywait.record() in a process that started without the recorder, on the stand-in driver."""

import signal
import sys
import textwrap

from harness import *

A, B, C = (n << 32 for n in (1, 2, 3))
HOST, DEVICE = 1, 2
MODULE, MALLOC, POOL, MAPPING = range(4)
USES = "SELECT u.address, b.address, b.kind FROM buffer_uses u LEFT JOIN buffers b ON b.id = buffer ORDER BY correlation, argument"

PRELUDE = """\
import ctypes, os, struct, sys, time, whywait
from ctypes import c_uint64 as word
cuda = ctypes.CDLL("libcuda.so.1")
def launch(name, count=1, stream=0):
    cuda.standin_launch(name.encode(), word(stream), word(count))
def describe(address, size, type, maker, managed=False):
    cuda.standin_describe_memory(word(address), word(size), type, managed)
    cuda.standin_describe_maker(maker)
def scale(out=0, source=0, in_struct=0):
    values = [struct.pack("Q", out), struct.pack("Q", source), struct.pack("=iQ", 1, in_struct), bytes(8)]
    cuda.standin_launch_scale((ctypes.c_char_p * 4)(*values), None, 0)
def refusal(**options):
    try:
        with whywait.record(**options):
            return "recorded"
    except whywait.Error as error:
        return str(error)
"""
FIRST_LINE = PRELUDE.count("\n") + 2


class Threads(RecorderTest):
    def test_each_block_has_its_own_work_while_other_threads_go_on(self):
        self.assertEqual(self.run_program([STANDIN / "standin_blocks", LIBRARY, 12], how={}).err, "")
        traces = self.traces()
        self.assertCountEqual([int(trace.process["label"]) for trace in traces], range(1, 13))
        for trace in traces:
            self.assertEqual((trace.complete(), trace.losses()), (True, {}), trace.rows("SELECT * FROM notices"))
            self.assertEqual((trace.kernels()["inside"], trace.kernels().get("between")), (int(trace.process["label"]), None))
            self.assertEqual(trace.count("api_calls WHERE end_ns < 0"), 0)


@unsanitized
@needs_whywait
class Blocks(RecorderTest):
    machine = RecorderTest.machine | {"PYTHONPATH": BUILD / "python", "PYTHONDONTWRITEBYTECODE": 1}

    def script(self, text, started=True):
        start = "cuda.standin_init()" if started else ""
        (self.directory / "script.py").write_text(f"{PRELUDE}{start}\n{textwrap.dedent(text).lstrip()}")
        return [sys.executable, "script.py"]

    def python(self, text, status=0, started=True, **variables):
        """The lines that it prints."""
        process = self.run_program(self.script(text, started), status, how={}, **variables)
        self.assertEqual(process.err, "")
        return process.out.splitlines()

    def labelled(self):
        return {trace.process["label"]: trace for trace in self.traces()}

    def test_each_block_is_a_finished_run_with_only_its_own_work(self):
        paths = self.python("""
            launch("before")
            for count in (2, 3, 4):
                with whywait.record(label=str(count)) as run:
                    launch("inside", count)
                launch("between")
                print(run.path, run.report().processes[0].devices[0].operations.kernel)
        """)
        traces = self.labelled()
        self.assertEqual(paths, [f"{traces[count].path} {count}" for count in "234"])
        for count, trace in traces.items():
            self.assertEqual((trace.kernels(), trace.count("calls")), ({"inside": int(count)}, int(count)))
            self.assertEqual((trace.complete(), trace.process["ending"], trace.count("captures")), (True, "block", 1))
            self.assertEqual(trace.column("SELECT name FROM devices"), ["Stand-in GPU"])
        self.assertEqual(len({trace.process["run"] for trace in traces.values()}), 3)
        self.assertEqual(len(list(self.output.iterdir())), 3)

    def test_runs_can_be_compared_and_a_directory_gives_the_last(self):
        self.assertEqual(self.python("""
            runs = []
            for count in (5, 9):
                with whywait.record() as run:
                    launch("inside", count)
                runs.append(run)
            change = whywait.diff(*runs)
            print(change.before.kernels, change.after.kernels)
            print(os.path.samefile(whywait.report("whywait-traces").processes[0].trace, run))
        """), ["5 9", "True"])

    def test_a_block_may_start_cuda(self):
        self.python("""
            with whywait.record():
                cuda.standin_init()
                launch("inside")
        """, started=False)
        self.assertEqual((self.whole_trace().kernels(), self.trace().count("devices")), ({"inside": 1}, 1))

    def test_streams_made_earlier_are_known_in_every_block(self):
        self.python("""
            for label in "ab":
                cuda.standin_create_stream(-3 if label == "a" else -1)
                with whywait.record(label=label):
                    launch("inside", stream=13)
        """)
        streams = {label: trace.rows("SELECT number, kind, priority FROM streams ORDER BY 1") for label, trace in self.labelled().items()}
        self.assertEqual(streams, {"a": [(7, 3, 0), (13, 2, -3)], "b": [(7, 3, 0), (13, 2, -3), (14, 2, -1)]})

    def test_a_trace_has_the_lines_of_its_own_calls_and_no_others(self):
        self.python("""
            for label in "ab":
                with whywait.record(label=label):
                    cuda.standin_sync()
                    if label == "a":
                        cuda.standin_sync()
        """, WHYWAIT_HOST_SAMPLES=0)
        lines = "SELECT line - {} FROM source_lines WHERE file LIKE '%script.py' ORDER BY 1".format(FIRST_LINE - 1)
        self.assertEqual({label: trace.column(lines) for label, trace in self.labelled().items()}, {"a": [3, 5], "b": [3]})

    def test_samples_stay_in_their_block(self):
        self.python("""
            for label in "ab":
                with whywait.record(label=label):
                    launch("inside")
                    time.sleep(0.3)
        """)
        for trace in self.traces():
            self.assertEqual(trace.count("samples WHERE start_ns < 0 OR stack NOT IN (SELECT stack FROM stack_frames)"), 0)
            self.assertGreater(trace.count("samples WHERE stack IS NOT NULL"), 0)

    def test_memory_from_before_the_first_block_is_found_inside_structs(self):
        kinds = {"device": (DEVICE, MALLOC), "pinned": (HOST, MALLOC), "managed": (DEVICE, MALLOC, True),
                 "pool": (DEVICE, POOL), "virtual": (DEVICE, MAPPING), None: (DEVICE, MODULE)}
        self.python(f"""
            for n, how in enumerate({list(kinds.values())}, 1):
                describe(n << 32, 4096, *how)
            for label in "ab":
                with whywait.record(label=label):
                    for n in range(1, 8):
                        scale(in_struct=(n << 32) + 256)
        """)
        for trace in self.traces():
            self.assertEqual(trace.rows(USES), [((n << 32) + 256, kind and n << 32, kind) for n, kind in enumerate(kinds, 1)])

    def test_earlier_memory_is_known_though_it_goes_at_once(self):
        for call, maker, kind in [("cuMemFree_v2", MALLOC, "device"), ("cuMemUnmap", MAPPING, "virtual")]:
            self.clear()
            self.python(f"""
                describe({A}, 4096, {DEVICE}, {maker})
                with whywait.record():
                    scale(in_struct={A + 8})
                    cuda.standin_call_with(b"{call}", (word * 2)({A}))
                    describe({A}, 4096, 0, {MODULE})
            """)
            self.assertEqual(self.trace().rows(USES), [(A + 8, A, kind)])

    def test_a_launch_is_never_said_to_lack_memory_that_went_with_its_context(self):
        self.python(f"""
            describe({A}, 4096, {DEVICE}, {MALLOC})
            with whywait.record():
                scale(in_struct={A + 8})
                cuda.standin_destroy_context()
                describe({A}, 4096, 0, {MODULE})
        """)
        # Whether the writer got to it first is a matter of time.
        self.assertEqual((self.trace().count("calls"), self.trace().count("calls WHERE addresses = 0")), (1, 0))

    def test_earlier_pinned_memory_is_sampled_only_if_it_can_be_read(self):
        self.python(f"""
            import mmap
            memory = mmap.mmap(-1, 2 * mmap.PAGESIZE)
            readable = ctypes.addressof(ctypes.c_char.from_buffer(memory))
            forbidden = readable + mmap.PAGESIZE
            ctypes.CDLL(None).mprotect(word(forbidden), word(mmap.PAGESIZE), 0)
            describe(readable, len(memory), {HOST}, {MALLOC})
            with whywait.record():
                for source in (readable, forbidden):
                    cuda.standin_copy(b"cuMemcpyHtoD_v2", (word * 3)({A}, source, 64), 0)
        """)
        self.assertEqual(self.trace().column("SELECT scalars IS NOT NULL FROM calls ORDER BY correlation"), [1, 0])

    def test_a_later_trace_has_what_is_alive_and_not_what_was_freed(self):
        self.python(f"""
            def allocate(address):
                result = word(address)
                cuda.standin_call_with(b"cuMemAlloc_v2", (word * 2)(ctypes.addressof(result), 64))
            with whywait.record(label="a"):
                allocate({A}), allocate({B})
            allocate({C})
            cuda.standin_call_with(b"cuMemFree_v2", (word * 1)({B}))
            with whywait.record(label="b"):
                pass
        """)
        known = "SELECT address, earlier FROM allocations WHERE stack IN (SELECT stack FROM stack_frames) ORDER BY 1"
        self.assertEqual({label: trace.rows(known) for label, trace in self.labelled().items()},
                         {"a": [(A, 0), (B, 0)], "b": [(A, 1), (C, 1)]})

    def test_tensors_from_before_the_first_block_are_told_apart(self):
        self.python(f"""
            import types
            describe({A}, 4096, {DEVICE}, {MALLOC})
            blocks = [dict(size=512, state=state) for state in ("active_allocated", "inactive", "active_allocated")]
            sys.modules["torch.cuda"] = types.SimpleNamespace(
                is_initialized=lambda: True, memory_snapshot=lambda: [dict(address={A}, blocks=blocks)])
            with whywait.record():
                scale({A + 8}, {A + 512}, {A + 1032})
        """)
        self.assertEqual(self.trace().rows(USES), [(A + 8, A, "block"), (A + 512, A, "device"), (A + 1032, A + 1024, "block")])

    def test_ranges_are_recorded_whether_or_not_nvtx_had_started(self):
        for earlier in ("", "nvtx.standin_push(b'warm-up'), nvtx.standin_pop()"):
            self.clear()
            self.python(f"""
                nvtx = ctypes.CDLL("libstandin_framework.so")
                {earlier}
                with whywait.record(label="a"):
                    nvtx.standin_name_thread()
                    nvtx.standin_push(b"step"), nvtx.standin_pop()
                    nvtx.standin_push(b"left open")
                nvtx.standin_pop()
                nvtx.standin_push(b"between"), nvtx.standin_pop()
                with whywait.record(label="b"):
                    nvtx.standin_push(b"step"), nvtx.standin_pop()
            """)
            ranges = {label: trace.column("SELECT name FROM nvtx_ranges ORDER BY start_ns") for label, trace in self.labelled().items()}
            self.assertEqual(ranges, {"a": ["step"], "b": ["step"]})

    def test_the_end_of_a_block_waits_for_its_work(self):
        self.python("""
            with whywait.record():
                cuda.standin_launch_slow(word(300))
        """)
        self.assertEqual(self.whole_trace().column("SELECT duration_ns FROM kernels"), [300_000_000])

    def test_the_last_migrations_of_a_block_are_in_its_trace(self):
        self.python("""
            for count in (1, 2):
                with whywait.record(label=str(count)):
                    cuda.standin_call(b"cuMemAllocManaged")
                    for _ in range(count):
                        cuda.standin_migrate(1, word(4096), 0)
        """)
        self.assertEqual({label: trace.count("migrations") for label, trace in self.labelled().items()}, {"1": 1, "2": 2})

    def test_a_run_keeps_its_one_trace(self):
        self.assertEqual(self.python("""
            with whywait.record(label=7) as run:
                launch("inside")
            try:
                with run:
                    launch("again")
            except whywait.Error as error:
                print("record()" in str(error), run.report().processes[0].label)
        """), ["True 7"])

    def test_an_exception_passes_through_and_leaves_a_trace(self):
        self.assertEqual(self.python("""
            try:
                with whywait.record() as run:
                    launch("inside")
                    run.report()
            except whywait.Error as error:
                print(error)
            print(run.report().processes[0].complete)
        """), ["this run has no trace until its `with` block has ended", "True"])

    def test_an_interrupt_at_the_very_end_of_a_block_still_ends_it(self):
        self.assertEqual(self.python("""
            import functools, signal
            signal.signal(signal.SIGINT, signal.default_int_handler)
            # No Python runs between this signal and the end of the block.
            class Interrupting:
                __neg__ = staticmethod(functools.partial(getattr(ctypes.CDLL(None), "raise"), 2))
            try:
                with whywait.record() as run:
                    launch("inside")
                    -Interrupting()
            except KeyboardInterrupt:
                print(run.report().processes[0].complete, refusal())
        """), ["True recorded"])

    def test_only_its_own_run_ends_a_block(self):
        self.python("""
            import contextlib
            with contextlib.ExitStack() as stack:
                stack.enter_context(whywait.record())
                whywait.record().__exit__(None, None, None)
                launch("inside")
            launch("after")
        """)
        self.assertEqual((self.whole_trace().kernels(), self.trace().process["ending"]), ({"inside": 1}, "block"))

    def test_launches_have_lines_however_many_an_earlier_block_had(self):
        self.python("""
            for count in (3000, 5):
                with whywait.record(label=str(count)):
                    launch("inside", count)
        """)
        self.assertEqual(self.labelled()["5"].count("calls WHERE stack IS NOT NULL"), 5)

    def test_a_deleted_trace_does_not_give_its_name_to_a_later_one(self):
        self.assertEqual(self.python("""
            with whywait.record() as first:
                pass
            first.path.unlink()
            print(refusal(), first.path.exists())
        """), ["recorded False"])

    def test_ranges_that_go_to_another_tool_are_said_to_be_missing(self):
        self.run_program(self.script("refusal(), refusal()"), how={}, NVTX_INJECTION64_PATH="/another/tool.so")
        self.assertEqual([trace.notices().count("no_nvtx") for trace in self.traces()], [1, 1])

    def test_the_environment_is_left_alone_so_children_are_not_recorded(self):
        self.assertEqual(self.python(f"""
            import subprocess
            before = subprocess.check_output("env")
            with whywait.record():
                subprocess.check_call([{str(PROGRAM)!r}, "init", "launch", "1"])
                print(subprocess.check_output("env") == before)
        """), ["True"])
        self.assertEqual(self.trace().kernels(), {})

    def test_a_forked_child_leaves_the_block_to_its_parent(self):
        (refused,) = self.python("""
            with whywait.record():
                child = os.fork()
                if child:
                    os.waitpid(child, 0)
                    launch("inside")
            if not child:
                print(refusal())
        """, PYTHONWARNINGS="ignore")
        self.assertIn("forked", refused)
        self.assertEqual(self.whole_trace().kernels(), {"inside": 1})

    def test_an_ending_inside_a_block_keeps_its_work(self):
        for ending, status in {"os._exit(3)": 3, "os.kill(os.getpid(), 15), time.sleep(60)": -signal.SIGTERM}.items():
            self.clear()
            self.python(f"""
                print(refusal(label="first"))
                with whywait.record(label="last"):
                    launch("inside")
                    {ending}
            """, status)
            self.assertEqual((self.labelled()["last"].complete(), self.labelled()["last"].kernels()), (True, {"inside": 1}))

    def test_nothing_that_follows_touches_a_finished_trace(self):
        self.python("""
            with whywait.record() as run:
                launch("inside")
            open("copy", "wb").write(run.path.read_bytes())
            try:
                os.execv("/nonexistent", ["nonexistent"])
            except OSError:
                launch("after")
            os.kill(os.getpid(), 15), time.sleep(60)
        """, -signal.SIGTERM)
        self.assertEqual(self.whole_trace().path.read_bytes(), (self.directory / "copy").read_bytes())

    def test_what_the_sampler_cannot_see_is_in_every_trace(self):
        self.python("""
            import sqlite3, threading
            done = threading.Event()
            for _ in range(70):
                threading.Thread(target=done.wait).start()
            told = False
            while not told:
                with whywait.record("first") as run:
                    time.sleep(0.1)
                database = sqlite3.connect(run)
                told = database.execute("SELECT 1 FROM notices WHERE code = 'unsampled_threads'").fetchall()
                database.close()
            refusal()
            done.set()
        """)
        self.assertIn("unsampled_threads", self.trace().notices())

    def test_the_same_block_of_each_rank_is_one_run(self):
        for rank in (0, 1):
            self.python("print(refusal(label='a'), refusal(label='b'))", OMPI_COMM_WORLD_RANK=rank, OMPI_COMM_WORLD_SIZE=2)
        runs = {(trace.process["label"], trace.process["run"]) for trace in self.traces()}
        self.assertEqual((len(self.traces()), len(runs), len({run for _, run in runs})), (4, 2, 2))

    def test_variables_for_other_windows_are_ignored(self):
        self.python("with whywait.record(): cuda.standin_call('cuProfilerStop'.encode()), launch('inside')",
                    WHYWAIT_PROFILER_API=1, WHYWAIT_OUTPUT="elsewhere", WHYWAIT_LABEL="named")
        self.output = self.directory / "elsewhere"
        self.assertEqual(self.labelled()["named"].kernels(), {"inside": 1})

    def test_a_size_limit_ends_one_block_and_not_the_next(self):
        process = self.run_program(self.script("""
            os.environ["WHYWAIT_MAX_SIZE"] = "1M"
            with whywait.record(label="a"):
                while cuda.standin_is_recording() & 1:
                    launch("inside", 1000)
            with whywait.record(label="b"):
                launch("inside")
        """), how={})
        self.assert_one_line(process.err, "size limit")
        traces = self.labelled()
        self.assertEqual((traces["a"].notices(), traces["b"].notices(), traces["b"].kernels()), (["size_limit"], [], {"inside": 1}))

    def test_a_mistake_is_an_error_that_can_be_mended(self):
        lines = self.python("""
            for name, value in {"WHYWAIT_STACKS": "maybe", "WHYWAIT_CUPTI": "/nonexistent.so"}.items():
                os.environ[name] = value
                print(refusal())
                del os.environ[name]
            print(refusal(output="script.py/below"))
            with whywait.record():
                print(refusal())
                launch("inside")
        """)
        for line, cause in zip(lines, ["WHYWAIT_STACKS) must be 0 or 1", "/nonexistent.so", "script.py/below", "cannot overlap"], strict=True):
            self.assertIn(cause, line)
        self.assertEqual((self.whole_trace().kernels(), self.trace().process["block"]), ({"inside": 1}, 1))

    def test_it_refuses_after_another_profiler(self):
        cases = {"cuda.standin_count_cycles()": "torch.profiler",
                 "os.environ['CUDA_INJECTION64_PATH'] = '/another/tool.so'": "Another tool is injected",
                 "cuda.cuptiSubscribe(ctypes.byref(word()), cuda.cuptiSetThreadIdType, None)": "Another profiler or debugger"}
        for profiler, cause in cases.items():
            self.assertIn(cause, self.python(f"{profiler}; print(refusal())")[0])
        self.assertFalse(self.output.exists())

    def test_it_refuses_in_a_process_that_is_recorded_whole(self):
        process = self.whywait("run", *self.script("print(refusal()), launch('inside')"))
        self.assertIn("recorded already", process.out)
        self.assertEqual(self.whole_trace().kernels(), {"inside": 1})

    def test_a_later_profiler_gets_cupti_for_good(self):
        lines = self.python("""
            tool = ctypes.CDLL("libstandin_framework.so")
            print(refusal())
            print(tool.standin_subscribe())
            print(refusal())
        """)
        self.assertEqual(lines[:2], ["recorded", "0"])
        self.assertIn("torch.profiler", lines[2])
        self.whole_trace()
