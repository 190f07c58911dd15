import ctypes.util
import errno
import signal
import sys

from harness import *

WORKERS = """
import ctypes, multiprocessing, sys

def work(count):
    driver = ctypes.CDLL("libcuda.so.1")
    driver.standin_init()
    driver.standin_launch(b"work", ctypes.c_size_t(0), ctypes.c_uint64(count))

if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    worker = context.Process(target=work, args=(3,))
    worker.start()
    worker.join()
    with context.Pool(1) as pool:  # Leaving it sends SIGTERM.
        pool.map(work, [4])
"""

START_CUDA = "import ctypes; ctypes.CDLL('libcuda.so.1').standin_init()"


class Processes(RecorderTest):
    def kernel_counts(self):
        traces = self.traces()
        self.assertTrue(all(trace.complete() for trace in traces))
        self.assertEqual(len(list(self.output.iterdir())), len(traces))
        return sorted(trace.count("kernels") for trace in traces)

    def runs(self):
        return {trace.process["run"] for trace in self.traces()}

    def test_launcher_that_only_counts_gpus_leaves_no_trace(self):
        self.run_program("init", STANDIN_NO_CONTEXT=1)
        self.assertEqual(list(self.output.iterdir()), [])

    def test_fork_before_cuda(self):
        self.run_program("push outer fork init launch 3 join init launch 4")
        self.assertEqual(self.kernel_counts(), [3, 4])
        for trace in self.traces():
            self.assertEqual(trace.column("SELECT DISTINCT tid FROM api_calls"), [trace.process["pid"]])

    def test_fork_after_cuda_leaves_the_parent_alone(self):
        process = self.run_program("init launch 3 fork push child pop join fork _exit 1 join fork execl join launch 4")
        self.assertEqual((process.out, process.err), ("child 0\nchild 256\nlisted\nchild 0\n", ""))
        self.assertEqual((self.kernel_counts(), self.trace().count("ranges")), ([7], 0))

    def test_exec_keeps_its_pid_and_gets_a_second_file(self):
        self.assertEqual(self.run_program("init launch 3 exec init launch 4 execl").out, "listed\n")
        self.assertEqual((self.kernel_counts(), len(self.runs())), ([3, 4], 1))

    def test_failed_exec_goes_on_recording(self):
        self.assertEqual(self.run_program("init launch 3 failed-exec launch 4").out, f"{errno.ENOENT}\n")
        self.assertEqual((self.kernel_counts(), self.trace().process["ending"]), ([7], "exit"))

    @unsanitized
    def test_shell_wrapper_is_one_run_in_one_directory(self):
        script = 'mkdir -p below; "$0" init launch 3; cd below; "$0" init launch 4; true'
        self.run_program(["bash", "-c", script, PROGRAM], WHYWAIT_OUTPUT="whywait-traces")
        self.assertEqual((self.kernel_counts(), len(self.runs())), ([3, 4], 1))
        self.run_program(["sh", "-c", script, PROGRAM], how=INJECTED, WHYWAIT_OUTPUT=self.output)
        self.run_program(["sh", "-c", script, PROGRAM], how=INJECTED, WHYWAIT_OUTPUT=self.output)
        self.assertEqual((self.kernel_counts(), len(self.runs())), ([3, 3, 3, 4, 4, 4], 3))

    @unsanitized
    def test_python_multiprocessing(self):
        (self.directory / "workers.py").write_text(WORKERS)
        for method in ("fork", "forkserver", "spawn"):
            with self.subTest(method):
                self.clear()
                self.assertEqual(self.run_program([sys.executable, "workers.py", method]).err, "")
                self.assertEqual((self.kernel_counts(), len(self.runs())), ([3, 4], 1))

    @unsanitized
    def test_ctrl_c_in_python_which_skips_atexit(self):
        process = self.start([sys.executable, "-uc", f"{START_CUDA}; import time; print('ready'); time.sleep(60)"])
        self.expect_line(process, "ready")
        process.send_signal(signal.SIGINT)
        self.assertIn("KeyboardInterrupt", self.finish(process, -signal.SIGINT).err)
        self.whole_trace()

    @unsanitized
    def test_own_cupti_is_preferred(self):
        packages = self.directory / "site-packages"
        for place in ("framework", "nvidia/cu13/lib"):
            (packages / place).mkdir(parents=True)
        wheel = shutil.copy(STANDIN / "libcupti.so.13", packages / "nvidia/cu13/lib")
        framework = shutil.copy(STANDIN / "libstandin_tool.so", packages / "framework")
        loaded = shutil.copy(STANDIN / "libcupti.so.13", self.directory)
        for module, expected in ((framework, wheel), (loaded, loaded)):
            trace = self.record([sys.executable, "-c", f"import ctypes; ctypes.CDLL('{module}'); {START_CUDA}"])
            self.assertEqual(trace.process["cupti_path"], expected)

    @unsanitized
    @unittest.skipUnless(ctypes.util.find_library("jemalloc"), "jemalloc is not installed")
    def test_host_keeps_its_own_allocator(self):
        # A thread's first allocation makes an arena, whose memory jemalloc maps while it holds its lock.
        jemalloc = ctypes.util.find_library("jemalloc")
        for how in ({"LD_PRELOAD": f"{jemalloc}:{LIBRARY}"}, {"LD_PRELOAD": jemalloc, **INJECTED}):
            self.assertEqual(self.record("init threads 4 100", how=how, MALLOC_CONF="narenas:16").count("kernels"), 400)

    @unsanitized
    def test_host_keeps_its_own_sqlite(self):
        query = "import sqlite3; print(sqlite3.connect('own.db').execute('select sqlite_source_id()').fetchall())"
        traced = self.run_program([sys.executable, "-c", f"{START_CUDA}; {query}"])
        self.assertEqual(traced.out, self.run_program([sys.executable, "-c", query], how={}).out)
        self.whole_trace()

    def check_launcher(self, launcher):
        for _ in range(2):
            self.run_program([*launcher, "-n", 3, "env", f"LD_PRELOAD={LIBRARY}", PROGRAM, "init", "launch", 2], how={})
        places = [(trace.process["run"], trace.process["rank"], trace.process["world_size"]) for trace in self.traces()]
        self.assertCountEqual(places, [(run, rank, 3) for run in self.runs() for rank in range(3)])
        self.assertEqual((self.kernel_counts(), len(self.runs())), ([2] * 6, 2))

    @unsanitized
    @unittest.skipUnless(shutil.which("mpirun.openmpi"), "no Open MPI")
    def test_open_mpi(self):
        self.check_launcher(["mpirun.openmpi", "--oversubscribe", *["--allow-run-as-root"] * (os.geteuid() == 0)])

    @unsanitized
    @unittest.skipUnless(os.environ.get("WHYWAIT_TEST_MPICH"), "WHYWAIT_TEST_MPICH is not set")
    def test_mpich(self):
        self.check_launcher([Path(os.environ["WHYWAIT_TEST_MPICH"], "bin", "mpiexec")])

    @unsanitized
    @unittest.skipUnless(os.environ.get("WHYWAIT_TEST_IMPI"), "WHYWAIT_TEST_IMPI is not set")
    def test_intel_mpi(self):
        self.check_launcher([Path(os.environ["WHYWAIT_TEST_IMPI"], "bin", "mpiexec")])

    @unsanitized
    @unittest.skipUnless(os.environ.get("WHYWAIT_TEST_MPICH"), "WHYWAIT_TEST_MPICH is not set")
    def test_mpich_reached_by_a_port(self):
        launcher = Path(os.environ["WHYWAIT_TEST_MPICH"], "bin", "mpiexec")
        self.run_program([launcher, "-pmi-port", "-n", 2, "env", f"LD_PRELOAD={LIBRARY}", PROGRAM, "init"], how={})
        self.assertEqual((sorted(trace.process["rank"] for trace in self.traces()), len(self.runs())), ([0, 1], 1))

    def place(self, **variables):
        process = self.record("init", **variables).process
        return process["run"], process.get("rank")

    def test_variables_of_srun(self):
        def task(step, rank, tasks=2):
            return self.place(SLURM_JOB_ID=7, SLURM_STEP_ID=step, SLURM_PROCID=rank, SLURM_STEP_NUM_TASKS=tasks)

        run, rank = task(0, 1)
        self.assertEqual((task(0, 0), rank), ((run, 0), 1))
        self.assertNotEqual(task(1, 0)[0], run)
        self.assertNotEqual(task(0, 0, tasks=1), task(0, 0, tasks=1))

    def test_variables_of_other_launchers(self):
        # Slurm starts their daemons, whose variables the tasks inherit.
        daemon = {"SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0, "SLURM_PROCID": 0, "SLURM_STEP_NUM_TASKS": 2, "PALS_APID": "7.0", "PALS_RANKID": 0}
        for job, rank, size in (("I_MPI_HYDRA_UUID", "PMI_RANK", "PMI_SIZE"), ("MPIRUN_ID", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"),
                                ("FLUX_JOB_ID", "FLUX_TASK_RANK", "FLUX_JOB_SIZE"), ("PALS_APID", "PALS_RANKID", "PMI_SIZE")):
            with self.subTest(job):
                first = self.record("init", **{**daemon, job: "a", rank: 3, size: 4}).process
                self.assertEqual((first["rank"], first["world_size"]), (3, 4))
                self.assertEqual(self.place(**{**daemon, job: "a", rank: 1}), (first["run"], 1))
                self.assertNotEqual(self.place(**{**daemon, job: "b", rank: 1})[0], first["run"])

    def test_programs_of_an_interactive_step_on_a_cray_are_runs_of_their_own(self):
        shell = {"SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0, "SLURM_STEP_NUM_TASKS": 1, "PALS_APID": "7.0", "PALS_RANKID": 0}
        self.assertNotEqual(self.place(**shell), self.place(**shell))

    def test_variables_of_torchrun(self):
        def worker(agent, rank, size=2, **outer):
            return self.place(RANK=rank, WORLD_SIZE=size, LOCAL_WORLD_SIZE=2, TORCHELASTIC_RUN_ID="none",
                              TORCHELASTIC_ERROR_FILE=f"/tmp/{agent}/none_x/attempt_0/{rank}/error.json", **outer)

        run, _ = worker("a", 0)
        self.assertEqual(worker("a", 1), (run, 1))
        self.assertNotEqual(worker("b", 0)[0], run)
        srun = {"SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0, "SLURM_STEP_NUM_TASKS": 2}
        run, _ = worker("a", 0, 4, SLURM_PROCID=0, **srun)
        self.assertEqual(worker("b", 3, 4, SLURM_PROCID=1, **srun), (run, 3))
        self.assertEqual(worker("b", 3, 4, WHYWAIT_RUN_ID="mine"), ("mine", 3))
