import re
import signal
import sys

from harness import *


@needs_whywait
class Run(RecorderTest):
    def run_steps(self, flags, steps, status=0, **variables):
        return self.whywait("run", *flags.split(), "--", PROGRAM, *steps.split(), status=status, **variables)

    def test_reports_on_stderr_and_exits_as_the_program_did(self):
        process = self.run_steps("--label first", "init steps 3 sync say hello exit 9", status=9)
        self.assertEqual(process.out, "hello\n")
        self.assertIn("Stand-in GPU", process.err)
        trace = self.whole_trace()
        self.assertEqual((trace.process["label"], trace.count("ranges")), ("first", 3))
        self.assertGreater(trace.count("source_lines WHERE file LIKE '%program.cpp' AND line > 0"), 0)

    def test_arguments_reach_the_program_untouched(self):
        words = ["--label", "-o", "", "a b", "$HOME", "[x,y]", "--", "report", "--help"]
        for separator in (["--"], []):
            self.assertEqual(self.whywait("run", *separator, "printf", "%s\\n", *words).out.split("\n")[:-1], words)

    def test_flags_become_variables_and_win_over_them(self):
        self.output = self.directory / "a" / "b"
        self.run_steps("-o a/b --capture-range step --skip 1 --take 2 --no-stacks --range step", "cd / init steps 5", WHYWAIT_TAKE=1)
        self.assertEqual((self.trace().kernels(), self.trace().count("stack_frames")), ({"step1": 10, "step2": 10}, 0))

    def test_every_flag_is_documented_with_its_variable(self):
        text = (SOURCE / "docs" / "recording.md").read_text()
        flags = set(re.findall(r"--[a-z-]+", self.whywait("run", "--help").out)) - {"--help"}
        variables = set(re.findall(r'"(WHYWAIT_\w+)", "--', (SOURCE / "trace" / "options.cpp").read_text()))
        self.assertGreater(len(variables), 10)
        self.assertEqual([name for name in flags | variables if f"`{name}" not in text], [])

    def test_bad_usage_starts_nothing(self):
        for flags, said in (("--delay soon", "--delay"), ("--paused --delay 1", "only one"), ("--take 2", "--capture-range"), ("--dealy 1", "--dealy")):
            process = self.run_steps(flags, "say started", status=2)
            self.assertEqual(process.out, "")
            self.assertIn(said, process.err)
        self.assert_one_line(self.whywait("run", "./absent", status=2).err, "./absent", "No such file")

    def test_require_trace(self):
        self.run_steps("--require-trace", "init launch 1")
        self.assertIn("never used a GPU", self.run_steps("", "say nothing").err)
        self.assertIn("--require-trace", self.run_steps("--require-trace", "say nothing", status=2).err)
        self.run_steps("--require-trace", "init launch 1", status=2, STANDIN_CUPTI_VERSION=18)
        self.run_steps("--require-trace", "exit 6", status=6)

    def test_a_signal_that_came_before_any_trace_is_named_as_the_cause(self):
        self.assertIn("was ended by a signal before it used a GPU", self.run_steps("", "crash", status=-signal.SIGABRT).err)

    def test_failed_report_leaves_the_status_alone(self):
        self.assertIn("absent", self.run_steps("--range absent", "init launch 3").err)

    def test_signal_is_passed_on_and_the_report_still_comes(self):
        for handler, status in (([], -signal.SIGTERM), (["handler", "exit"], 7)):
            process = self.start([WHYWAIT, "run", PROGRAM, *handler, *"init launch 5 say ready sleep 60000".split()], how={})
            list(iter(process.stdout.readline, "ready\n"))
            process.terminate()
            self.assertIn("Stand-in GPU", self.finish(process, status).err)

    def test_each_signal_reaches_the_program_once_however_it_is_sent(self):
        # Real-time signals queue, so a second copy cannot hide behind the first; the last one follows it through `run`.
        numbers = [signal.SIGXCPU, signal.SIGABRT, signal.SIGRTMIN, signal.SIGRTMIN + 1]
        program = f"""import signal
numbers = {[int(number) for number in numbers]}
signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
print("ready", flush=True)
while signal.sigwait(numbers) != numbers[-1]: print("signalled", flush=True)"""
        for send in (os.kill, os.killpg):
            process = self.start(["setsid", WHYWAIT, "run", sys.executable, "-c", program], how={})
            self.expect_line(process, "ready")
            for number in numbers[:-1]:
                send(process.pid, number)
                self.expect_line(process, "signalled")
            os.kill(process.pid, numbers[-1])
            self.assertEqual(process.stdout.read(), "")
            self.finish(process)

    def test_reports_its_own_run_when_another_is_newer(self):
        process = self.start([WHYWAIT, "run", PROGRAM, *"init kernel mine say ready read".split()], how={})
        self.expect_line(process, "ready")
        self.run_steps("", "init kernel theirs")
        report = self.finish(process).err
        self.assertEqual(("mine" in report, "theirs" in report), (True, False))

    def test_tasks_of_a_job_print_no_report(self):
        task = {"SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0, "SLURM_STEP_NUM_TASKS": 2}
        self.assertEqual(self.run_steps("--require-trace", "init launch 3", SLURM_PROCID=1, **task).err, "")
        self.assert_one_line(self.run_steps("", "init launch 3", SLURM_PROCID=0, **task).err, "whywait report")
        self.assertTrue(all(trace.count("resolved_lines") for trace in self.traces()))
