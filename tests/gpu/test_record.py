"""whywait.record() with real frameworks. WHYWAIT_TEST_PYTHON is one that has the wheel; by default the build is used."""

from gpu_harness import *
from test_frameworks import needs

PYTHON = os.environ.get("WHYWAIT_TEST_PYTHON")

# In a process that `whywait run` records, the blocks only run.
PRELUDE = """
import contextlib, json, os, sys, whywait
block = contextlib.nullcontext if "CUDA_INJECTION64_PATH" in os.environ else whywait.record
"""

UPLOADS = PRELUDE + """
import torch
weights, batch = torch.randn(2048, 2048, device="cuda"), torch.randn(8192, 2048)
def step():
    with torch.cuda.nvtx.range("step"):
        batch[0, 0] += 1
        (batch.cuda() @ weights).sum().item()
step()
for _ in range(3):
    with block():
        for _ in range(20):
            step()
"""

# The second kernel is given the first one's output inside a struct, and both tensors are older than the block.
SHARED_TENSOR = PRELUDE + """
import torch
values, side = torch.ones(1 << 26, device="cuda"), torch.cuda.Stream(priority=-1)
torch.cuda.synchronize()
with block():
    values.mul_(2)
    with torch.cuda.stream(side):
        values.add_(1)
print(values.data_ptr())
"""

GRAPHS = PRELUDE + """
import torch
values, graphs = torch.ones(1 << 20, device="cuda"), []
def capture():
    graphs.append(torch.cuda.CUDAGraph())
    with torch.cuda.graph(graphs[-1]):
        values.add_(1).mul_(1)
for label in "ab":
    capture()
    with block(label=label):
        for graph in graphs * 5:
            graph.replay()
    for graph in graphs * 50:
        graph.replay()
print(values[0].item())
"""

BUSY_THREAD = PRELUDE + """
import threading, torch
values, done = torch.ones(9, device="cuda"), threading.Event()
def work():
    with torch.cuda.stream(torch.cuda.Stream()):
        while not done.is_set():
            values.sin().sum().item()
thread = threading.Thread(target=work)
thread.start()
for _ in range(20):
    with block():
        for _ in range(100):
            values.cos()
done.set()
"""

PROFILERS = PRELUDE + """
import torch
values = torch.ones(9, device="cuda")
for tool in sys.argv[1:]:
    try:
        with block() if tool == "whywait" else torch.profiler.profile() as profiler:
            values.mul_(2).cpu()
        print("recorded" if tool == "whywait" else sum(event.device_type.name == "CUDA" for event in profiler.events()))
    except whywait.Error as error:
        print("torch.profiler" in str(error))
"""

PINNED = PRELUDE + """
import torch
batch = torch.ones(1 << 20).pin_memory()
with block():
    for value in (1, 1, 2):
        batch[0] = value
        batch.cuda()
"""

MANAGED = PRELUDE + """
import ctypes, cupy
with contextlib.nullcontext() if "early" in sys.argv else block("set-up"):
    memory = cupy.cuda.malloc_managed(1 << 24)
    values = cupy.ndarray(1 << 22, "float32", memory)
    float(values.sum())
for _ in range(2):
    with block():
        ctypes.memset(memory.ptr, 0, 1 << 24)
        float(values.sum())
"""

JAX = PRELUDE + """
import jax, numpy
double = jax.jit(lambda values: (values * 2 + 1).sum())
work = lambda: float(double(jax.device_put(numpy.arange(1000, dtype="int32"))))
work()
with block():
    print(work())
"""

COLD = PRELUDE + """
with block():
    import torch
    print(torch.ones(4).cuda().mul(2).cpu().tolist())
"""


class Record(GpuTest):
    machine = GpuTest.machine | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "PYTHONPATH": "" if PYTHON else BUILD / "python"}

    def python(self, *arguments):
        process = self.run_program([PYTHON or sys.executable, *arguments], how={})
        self.assertNotIn("whywait:", process.err)
        return process.out

    def blocks(self, text, *arguments):
        (self.directory / "script.py").write_text(text)
        output = self.python("script.py", *arguments)
        for trace in self.traces():
            self.assertEqual((trace.complete(), trace.losses()), (True, {}), trace.rows("SELECT * FROM notices"))
        return output

    def first_finding(self, trace):
        (process,) = json.loads(self.python("-m", "whywait", "report", trace, "--format", "json"))["processes"]
        finding = process["findings"][0]
        return finding["kind"], finding["safety"], finding["sites"][0]["line"], process["iterations"]["name"]

    @needs("torch")
    def test_each_block_gives_the_first_finding_of_whywait_run(self):
        self.blocks(UPLOADS)
        self.run_program([PYTHON or sys.executable, "-m", "whywait", "run", "-o", "whole", "--", PYTHON or sys.executable, "script.py"], how={})
        expected = self.first_finding("whole")
        self.assertEqual((expected[0], expected[3]), ("pin_memory", "step"))
        self.assertEqual([self.first_finding(trace.path) for trace in self.traces()], [expected] * 3)

    @needs("torch")
    def test_older_tensors_and_streams_are_known(self):
        for allocator, kind in {"": "block", "expandable_segments:True": "block", "backend:cudaMallocAsync": "pool"}.items():
            self.clear()
            self.machine = Record.machine | {"PYTORCH_CUDA_ALLOC_CONF": allocator}
            address = int(self.blocks(SHARED_TENSOR))
            trace = self.trace()
            self.assertEqual(trace.rows("SELECT b.address, b.kind, count(DISTINCT correlation) FROM buffer_uses u JOIN buffers b "
                                        f"ON b.id = buffer WHERE u.address = {address}"), [(address, kind, 2)])
            self.assertEqual(trace.rows("SELECT kind, priority FROM streams WHERE id IN (SELECT stream FROM kernels) ORDER BY 1"), [(2, -1), (3, 0)])

    @needs("torch")
    def test_graphs_from_before_a_block(self):
        self.assertEqual(self.blocks(GRAPHS), "166.0\n")
        self.assertEqual({trace.process["label"]: trace.count("kernels") for trace in self.traces()}, {"a": 10, "b": 20})

    @needs("torch")
    def test_blocks_beside_a_thread_that_never_stops(self):
        self.blocks(BUSY_THREAD)
        for trace in self.traces():
            self.assertEqual(trace.count("operations WHERE name LIKE '%cos_kernel%'"), 100)
            self.assertEqual(trace.count("(SELECT 1 FROM calls GROUP BY correlation HAVING count(*) > 1)"), 0)
        self.assertEqual(len(self.traces()), 20)

    @needs("torch")
    def test_torch_profiler_keeps_cupti_once_it_has_run(self):
        self.assertEqual(self.blocks(PROFILERS, "whywait", "torch", "whywait", "torch").split(), ["recorded", "2", "True", "2"])
        self.assertEqual(self.blocks(PROFILERS, "torch", "whywait", "torch").split(), ["2", "True", "2"])

    @needs("torch")
    def test_older_pinned_memory_has_fingerprints(self):
        self.blocks(PINNED)
        first, same, changed = self.trace().column("SELECT scalars FROM operation_arguments ORDER BY correlation")
        self.assertEqual((bool(first), same == first, changed == first), (True, True, False))

    @needs("cupy")
    def test_each_block_has_all_its_migrations(self):
        self.blocks(MANAGED)
        moved = [trace.column("SELECT sum(bytes) FROM migrations")[0] for trace in self.traces()]
        self.assertEqual(moved, [2 << 24] * 2)
        self.assertEqual([trace.count("buffers WHERE kind = 'managed'") for trace in self.traces()], [1, 1])

    @needs("cupy")
    def test_managed_memory_from_before_the_first_block_is_warned_of(self):
        process = self.run_program([PYTHON or sys.executable, "-c", MANAGED, "early"], how={})
        self.assert_one_line(process.err, "Managed memory")
        self.assertEqual([trace.notices() for trace in self.traces()], [["early_managed"]] * 2)

    @needs("jax")
    def test_jax(self):
        self.assertEqual(self.blocks(JAX), "1000000.0\n")
        self.assertGreater(self.trace().count("kernels"), 0)

    @needs("torch")
    def test_a_block_may_import_torch_and_start_cuda(self):
        self.assertEqual(self.blocks(COLD), "[2.0, 2.0, 2.0, 2.0]\n")
        self.assertEqual((self.trace().count("kernels"), self.trace().count("copies")), (1, 2))


if __name__ == "__main__":
    main()
