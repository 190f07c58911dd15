import json
import re
import signal
import sys

from harness import *

THREADS = STANDIN / "standin_threads"
SCENARIOS = Path(__file__).with_name("sampled.py")


def seen(trace, condition):
    return trace.column(f"SELECT total(count) FROM host_samples WHERE {condition}")[0]


def frames(trace, stack):
    rows = trace.rows(f"SELECT function, file, line FROM source_lines WHERE stack = {stack} ORDER BY depth")
    return [list(row) for row in rows]


class SamplerTest(RecorderTest):
    def wait_for_samples(self, count, *conditions):
        self.wait_for_trace(lambda trace: all(seen(trace, condition) >= count for condition in conditions))

    def end(self, process):
        self.send_line(process)
        self.assertEqual(self.finish(process).err, "")
        return self.whole_trace()


class Native(SamplerTest):
    def start_threads(self, scenario, count):
        process = self.start([THREADS, scenario])
        return process, dict(process.stdout.readline().split() for _ in range(count))

    def test_blocked_threads_are_seen_and_never_woken(self):
        process, tids = self.start_threads("block", 4)
        self.wait_for_samples(
            200,
            f"tid = {process.pid} AND state = 'reading' AND system_call = 'read'",
            f"tid = {tids['sleeper']} AND state = 'sleeping' AND system_call LIKE '%nanosleep'",
            f"tid = {tids['poller']} AND state = 'waiting' AND system_call LIKE 'epoll%'",
            f"tid = {tids['listener']} AND state = 'blocked' AND system_call = 'rt_sigtimedwait'",
        )
        trace = self.end(process)
        disturbances, wakings = map(int, process.out.split())
        self.assertEqual(disturbances, 0)
        self.assertLess(wakings, 20)  # Besides the one read, it may wait for a lock or a page.
        del tids["bystander"]
        self.assertEqual(set(trace.column("SELECT tid FROM host_samples")), {process.pid, *map(int, tids.values())})
        modules = trace.column("SELECT module FROM host_samples JOIN source_lines USING (stack) WHERE state = 'reading'")
        self.assertRegex(modules[0], r"/lib(c|pthread)[.-]")

    @unsanitized
    def test_a_sleep_has_its_callers_frame_and_behaves_as_ever(self):
        process, tids = self.start_threads("sleep", 4)
        self.wait_for_samples(20, *(f"tid = {tid} AND state = 'sleeping'" for tid in tids.values()))
        trace = self.end(process)
        self.assertEqual(process.out.split()[0], "0")
        usual = [trace.rows(f"SELECT module, stack FROM host_samples JOIN source_lines USING (stack) WHERE tid = {tid} "
                            "GROUP BY stack ORDER BY sum(count) DESC")[0] for tid in tids.values()]
        self.assertEqual([Path(module).name for module, _ in set(usual)], [THREADS.name] * 4)

    def test_threads_start_end_and_fork_meanwhile(self):
        process, _ = self.start_threads("churn", 2)
        self.wait_for_trace(lambda trace: trace.count("(SELECT DISTINCT thread FROM samples)") > 30)
        self.assertLess(len(os.listdir(f"/proc/{process.pid}/fd")), 30)
        self.end(process)
        self.assertEqual(process.out.split()[0], "0")

    def test_a_long_run_is_on_disk_before_a_kill_and_has_the_stated_period(self):
        process = self.start("init read")
        self.wait_for_samples(600, "state = 'reading'")
        process.kill()
        self.finish(process, -signal.SIGKILL)
        trace = self.trace()
        ((rows, intervals, time),) = trace.rows("SELECT count(*), sum(count - 1), sum(duration_ns) FROM samples")
        self.assertLess(rows, intervals)
        self.assertAlmostEqual(time / intervals / trace.process["sample_period_ns"], 1, delta=0.1)

    def test_no_row_spans_a_stall(self):
        process = self.start("init read")
        self.wait_for_samples(20, "state = 'reading'")
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        stopped = time.time_ns() - self.trace().process["origin_ns"]
        time.sleep(0.3)
        process.send_signal(signal.SIGCONT)
        self.wait_for_samples(20, f"state = 'reading' AND start_ns > {stopped}")
        self.assertEqual(seen(self.end(process), f"{stopped} BETWEEN start_ns AND end_ns"), 0)

    def test_samples_stay_inside_windows_and_the_sampler_sleeps_between(self):
        start, stop = "call cuProfilerStart", "call cuProfilerStop"
        process = self.start(f"init {start} read {stop} say paused read {start} read", WHYWAIT_PROFILER_API=1)
        self.wait_for_samples(20, "state = 'reading'")
        self.send_line(process)
        self.expect_line(process, "paused")
        self.wait_for_trace(lambda trace: trace.count("captures WHERE end_ns"))
        (sampler,) = [task for task in Path(f"/proc/{process.pid}/task").iterdir()
                      if (task / "comm").read_text() == "whywait-sampler\n"]

        def sleeps():
            return int(re.search(r"\bvoluntary_ctxt_switches:\s*(\d+)", (sampler / "status").read_text())[1])

        before = sleeps()
        time.sleep(0.3)
        self.assertLess(sleeps() - before, 10)  # Its last round may still have been under way.
        self.send_line(process)
        self.wait_for_samples(20, "start_ns > (SELECT start_ns FROM captures WHERE id = 2)")
        trace = self.end(process)
        self.assertEqual(trace.count("host_samples s WHERE NOT EXISTS (SELECT 1 FROM captures c "
                                     "WHERE c.start_ns <= s.start_ns AND s.end_ns <= c.end_ns)"), 0)

    def test_it_can_be_turned_off(self):
        trace = self.record("init launch 1 sleep 100", WHYWAIT_HOST_SAMPLES=0)
        self.assertEqual((trace.count("samples"), trace.notices()), (0, []))
        self.assertNotIn("sample_period_ns", trace.process)

    def test_cpus_are_those_that_the_process_may_use(self):
        cpu = min(os.sched_getaffinity(0))
        self.assertEqual(self.record(["taskset", "-c", cpu, PROGRAM, "init", "launch", 1], how=INJECTED).process["cpus"], 1)


class PythonTest(SamplerTest):
    python = sys.executable

    def start_python(self, scenario, threads=0, before="", after="", **variables):
        """Returns the process, and the tid and frames of each thread by its name."""
        process = self.start([self.python, "-B", "-W", "ignore", SCENARIOS, scenario, before, after], **variables)
        self.expect_line(process, "started")  # On a busy machine, Python 3.13t takes half a minute to get there.
        said = [json.loads(process.stdout.readline()) for _ in range(threads)]
        return process, {name: (tid, stack) for name, tid, stack in said}

    def usual_stack(self, trace, condition):
        (stack,) = trace.column(f"SELECT stack FROM host_samples WHERE {condition} GROUP BY 1 ORDER BY sum(count) DESC LIMIT 1")
        return frames(trace, stack)

    def wait_for_usual_stacks(self, count, stacks):
        """Each condition must come to have its stack: on a busy machine, a thread's first samples are of its way there."""
        self.wait_for_trace(lambda trace: all(seen(trace, condition) >= count and self.usual_stack(trace, condition) == stack
                                              for condition, stack in stacks.items()))


class EveryPython:
    def setUp(self):
        super().setUp()
        name = f"python{self.version}"
        for python in (f"{os.environ.get('WHYWAIT_TEST_PYTHONS')}/{self.version}/bin/{name}", shutil.which(name)):
            if python and os.path.exists(python) and subprocess.run([python, "-V"], capture_output=True).returncode == 0:
                self.python = python
                return
        self.skipTest(f"{name} is neither on PATH nor under $WHYWAIT_TEST_PYTHONS")

    def test_blocked_threads_have_their_states_and_the_frames_that_python_gives(self):
        process, threads = self.start_python("states", 10)
        states = {name: "sleeping" if name in ("shapes", "long", "deep", "deeper") else name for name in threads}
        conditions = {name: f"tid = {threads[name][0]} AND state = '{state}'" for name, state in states.items()}
        self.wait_for_usual_stacks(200, {conditions[name]: stack[:160] + stack[-160:] if name == "deeper" else stack
                                         for name, (_, stack) in threads.items()})
        self.end(process)

    def test_a_wait_for_the_gil_names_its_holder(self):
        process, threads = self.start_python("fight", 2, PYTHON_GIL=1)
        (one, stack), (other, _) = threads.values()
        conditions = [f"tid = {one} AND state = 'running'", f"tid = {one} AND state = 'gil' AND holder_tid = {other}"]
        self.wait_for_usual_stacks(50, dict.fromkeys(conditions, stack))
        self.assertEqual(seen(self.end(process), "holder_tid = tid OR (holder_tid AND state != 'gil')"), 0)

    def test_collecting_garbage(self):
        process, threads = self.start_python("collection", 1, PYTHON_GIL=1)
        tid, stack = threads["collector"]
        self.wait_for_usual_stacks(50, {f"tid = {tid} AND state = 'collecting'": stack})
        self.end(process)

    def test_code_is_freed_and_threads_start_end_and_fork_until_the_interpreter_exits(self):
        process, _ = self.start_python("churn")
        cells = "(SELECT DISTINCT function, file, line FROM source_lines WHERE file LIKE '/cells/%')"
        self.wait_for_trace(lambda trace: trace.count(cells) >= 20 and trace.count("threads") >= 20
                            and seen(trace, "system_call = 'wait4'"))
        trace = self.end(process)
        for function, file, line in trace.rows(f"SELECT * FROM {cells}"):
            cell = int(file[7:9])
            self.assertIn((function, line), [(f"cell{cell:02}", cell + 1), *(("<module>", at) for at in (1, cell + 1, cell + 2))])
        self.assertEqual(trace.count("strings WHERE text LIKE 'secret%'"), 0)


for minor in (*range(10, 16), "13t", "14t"):
    name = f"Python3{minor}"
    globals()[name] = unsanitized(type(name, (EveryPython, PythonTest), {"version": f"3.{minor}"}))


@unsanitized
class LatePython(SamplerTest):
    def test_an_interpreter_that_is_loaded_after_cuda_has_started_gives_lines(self):
        prefix = Path(os.environ.get("WHYWAIT_TEST_PYTHONS", "/nonexistent"), "3.12")
        if not (prefix / "lib" / "libpython3.12.so").exists():
            self.skipTest("there is no libpython3.12.so under $WHYWAIT_TEST_PYTHONS")
        (self.directory / "embeds.c").write_text("""#include <dlfcn.h>
void standin_init(void);
int main(int count, char** words) {
  standin_init();
  void* python = dlopen(words[1], RTLD_NOW | RTLD_GLOBAL);
  ((void (*)(void))dlsym(python, "Py_Initialize"))();
  return ((int (*)(const char*))dlsym(python, "PyRun_SimpleString"))(words[2]);
}
""")
        subprocess.run(["cc", "embeds.c", STANDIN / "libcuda.so.1", "-ldl", "-o", "embeds"], cwd=self.directory, check=True)
        script = "import ctypes, time\nwhile True:\n  ctypes.CDLL('libcuda.so.1').standin_sync()\n  time.sleep(0.01)"
        self.start(["./embeds", prefix / "lib" / "libpython3.12.so", script], PYTHONHOME=prefix)
        self.wait_for_trace(lambda trace: all(trace.count(f"{table} JOIN source_lines USING (stack) WHERE file = '<string>' AND line = {line}")
                                              for table, line in (("api_calls", 3), ("host_samples", 4))))


@unsanitized
class AnyPython(PythonTest):
    def test_in_a_crowd_the_holder_of_the_gil_is_still_seen(self):
        process, threads = self.start_python("crowd", 1)
        self.wait_for_samples(50, f"tid = {threads['latest'][0]} AND state = 'running'")
        self.assertLess(len(os.listdir(f"/proc/{process.pid}/fd")), 30)
        self.assertEqual(self.end(process).notices(), ["unsampled_threads"])

    def test_children_have_names_and_cpu_time(self):
        if not os.path.exists(f"/proc/self/task/{os.getpid()}/children"):
            self.skipTest("this kernel does not list children")
        process, _ = self.start_python("worker")
        pid, inherited = json.loads(process.stdout.readline())
        workers = f"children JOIN strings s ON s.id = name WHERE pid = {pid} AND text = 'data (worker) 1'"
        self.wait_for_trace(lambda trace: trace.count(f"{workers} AND cpu_ns BETWEEN 80e6 AND 1e9") >= 2)
        self.assertEqual(self.end(process).column("SELECT DISTINCT pid FROM children"), [pid])
        self.assertNotIn(f"/proc/{process.pid}/mem", inherited)

    def test_it_goes_on_after_the_host_has_closed_its_descriptors(self):
        process, threads = self.start_python("fight", 2, after="time.sleep(0.1); os.closerange(100, 1000)")
        self.wait_for_samples(50, f"tid = {threads['one'][0]} AND state = 'gil' AND stack")
        self.assertEqual(self.end(process).notices(), [])

    def test_without_stacks_there_are_still_states(self):
        process, _ = self.start_python("fight", WHYWAIT_STACKS=0)
        self.wait_for_samples(20, "state = 'gil' AND holder_tid")
        self.assertEqual(seen(self.end(process), "stack"), 0)


@unsanitized
class Sandboxes(PythonTest):
    def sleeper(self, state, **sandbox):
        """Returns whether a sleeping thread has its frames, and the notices."""
        self.clear()
        process, threads = self.start_python("sleeper", 1, **sandbox)
        tid, stack = threads["sleeper"]
        condition = f"tid = {tid} AND state = '{state}'"
        self.wait_for_samples(100, condition)
        self.send_line(process)
        lines = self.finish(process).err.count("whywait: ")
        trace = self.whole_trace()
        self.assertEqual(lines, len(trace.notices()))
        has_frames = seen(trace, f"{condition} AND stack") > 0 and self.usual_stack(trace, condition) == stack
        return has_frames, sorted(trace.notices())

    def test_a_filter_on_process_vm_readv_takes_nothing_away(self):
        for when in ("before", "after"):
            for action in ("KILL", "REFUSE"):
                self.assertEqual(self.sleeper("sleeping", **{when: f"forbid(PROCESS_VM_READV, {action})"}), (True, []))

    def test_without_the_private_files_of_proc_there_are_stacks_but_no_reasons(self):
        if "Seccomp:\t0" not in Path("/proc/self/status").read_text():
            self.skipTest("this process is already under a seccomp filter")
        self.assertEqual(self.sleeper("blocked", before="hide_own_proc()"), (True, ["no_sampled_states"]))

    def test_with_a_filter_too_there_is_only_running_or_blocked(self):
        for action in ("KILL", "REFUSE"):
            self.assertEqual(self.sleeper("blocked", before=f"hide_own_proc(); forbid(PROCESS_VM_READV, {action})"),
                             (False, ["no_sampled_python", "no_sampled_states"]))

    def test_where_no_thread_can_be_seen_the_rest_is_recorded(self):
        process, _ = self.start_python("sleeper", 1, before="forbid(PREAD, REFUSE, size=256)")
        self.send_line(process)
        self.assert_one_line(self.finish(process).err, "The host is not sampled")
        trace = self.whole_trace()
        self.assertEqual((trace.notices(), trace.kernels()), (["no_host_samples"], {"work": 2}))
        self.assertNotIn("sample_period_ns", trace.process)
