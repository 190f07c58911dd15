"""Real frameworks, run with the Python that runs these tests."""

import importlib.util

from gpu_harness import *

FRAMEWORK_PROGRAM = [sys.executable, Path(__file__).resolve().with_name("framework_program.py")]

TAKEOVER = """
import torch
values = torch.ones(9, device="cuda")
with torch.profiler.profile() as profiler:
    values *= 2
    torch.cuda.synchronize()
print(sum(event.device_type.name == "CUDA" for event in profiler.events()))
"""

WORKERS = """
import ctypes, multiprocessing

def work(count):
    cuda, context, memory = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_uint64()
    cuda.cuInit(0)
    cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    cuda.cuCtxSetCurrent(context)
    cuda.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(8))
    for _ in range(count):
        assert cuda.cuMemcpyDtoH_v2(ctypes.create_string_buffer(8), memory, ctypes.c_size_t(8)) == 0

if __name__ == "__main__":
    for count, method in enumerate(("fork", "forkserver", "spawn"), 1):
        with multiprocessing.get_context(method).Pool(1) as pool:
            pool.map(work, [count])
    work(4)
    child = multiprocessing.get_context("fork").Process(target=print)
    child.start()
    child.join()
"""


def needs(*packages):
    return unittest.skipUnless(all(map(importlib.util.find_spec, packages)), f"needs {' and '.join(packages)}")


class Frameworks(GpuTest):
    machine = GpuTest.machine | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}

    def check(self, name):
        (self.directory / "plain").mkdir()
        plain = self.start(["env", "-C", "plain", *FRAMEWORK_PROGRAM, name], how={})
        counting = self.start([*FRAMEWORK_PROGRAM, name, "count"], how={})
        traced = self.run_program([*FRAMEWORK_PROGRAM, name], status=3)
        self.assertEqual(traced.out, self.finish(plain, 3).out)
        self.assertNotIn("whywait:", traced.err)
        self.finish(counting, 3)
        trace = self.whole_trace()
        start, end = (time - trace.process["origin_ns"] for time in json.loads((self.directory / f"{name}.span").read_text()))
        counts = dict(trace.rows(f"SELECT kind, count(*) FROM operations WHERE kind != 'memset' AND start_ns BETWEEN {start} AND {end} GROUP BY 1"))
        self.assertEqual(counts, json.loads((self.directory / f"{name}.counts").read_text()))
        self.assertTrue(self.report()["complete"])

    @needs("torch")
    def test_torch(self):
        self.check("torch")

    @needs("jax", "torch")
    def test_jax(self):
        self.check("jax")

    @needs("cupy", "torch")
    def test_cupy(self):
        self.check("cupy")

    @needs("numba", "torch")
    def test_numba(self):
        self.check("numba")

    @needs("triton", "torch")
    def test_triton(self):
        self.check("triton")

    @needs("torch")
    def test_run(self):
        self.assertIn("compute", self.whywait("run", *FRAMEWORK_PROGRAM, "torch", status=3).err)
        self.assertGreater(self.whole_trace().count("source_lines WHERE file LIKE '%framework_program.py'"), 0)

    @needs("torch")
    def test_torch_profiler_takes_over(self):
        self.assertEqual(self.run_program([sys.executable, "-c", TAKEOVER]).out, "1\n")
        self.assertEqual((self.trace().notices(), self.trace().count("kernels")), (["takeover"], 1))
        self.assertIn("torch.profiler", " ".join(self.report()["warnings"]))

    @needs("cupy", "torch")
    def test_torch_imported_after_cuda_has_started(self):
        self.run_program([sys.executable, "-c", "import cupy; cupy.zeros(1); import torch; torch.ones(1, device='cuda').cpu()"])
        self.assertEqual(self.whole_trace().count("kernels"), 1)

    @needs("torch")
    def test_torchrun(self):
        self.run_program([sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node", 2, "--no-python",
                          self.program, "launch", 5, "sync"])
        self.assertEqual([(trace.process["rank"], trace.count("kernels")) for trace in self.traces()], [(0, 5), (1, 5)])
        self.assertEqual(len({trace.process["run"] for trace in self.traces()}), 1)

    def test_multiprocessing_with_the_driver_api(self):
        (self.directory / "workers.py").write_text(WORKERS)
        self.run_program([sys.executable, "workers.py"])
        self.assertCountEqual([(trace.count("copies"), trace.complete()) for trace in self.traces()], [(count, True) for count in (1, 2, 3, 4)])


if __name__ == "__main__":
    main()
