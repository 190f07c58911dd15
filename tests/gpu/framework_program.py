"""framework_program.py FRAMEWORK [count]: prints a result and exits with 3.

It writes when its second pass ran into FRAMEWORK.span, or with `count`, torch.profiler's counts into FRAMEWORK.counts.
"""

import json
import sys
import time
from pathlib import Path


def with_torch():
    import torch

    def work():
        values = torch.arange(4096.0).reshape(64, 64).cuda().requires_grad_()
        (values @ values / 1e9).sum().backward()
        return values.grad.cpu().sum().item()

    return work


def with_jax():
    import jax
    import numpy

    double = jax.jit(lambda values: (values * 2 + 1).sum())
    return lambda: float(double(jax.device_put(numpy.arange(1000, dtype="int32"))))


def with_cupy():
    import cupy
    import numpy

    return lambda: float((cupy.asarray(numpy.arange(1000)) * 2).sum())


def with_numba():
    import numpy

    # Numba's CUDA target still looks for names that NumPy has dropped.
    for old, new in (("row_stack", "vstack"), ("in1d", "isin"), ("trapz", "trapezoid")):
        if not hasattr(numpy, old):
            setattr(numpy, old, lambda *arguments, name=new: getattr(numpy, name)(*arguments))
    from numba import cuda

    @cuda.jit
    def double(values):
        values[cuda.grid(1)] *= 2

    def work():
        values = cuda.to_device(numpy.arange(1024))
        for _ in range(3):
            double[128, 8](values)
        return float(values.copy_to_host().sum())

    return work


def with_triton():
    global language
    import torch
    import triton
    import triton.language as language

    @triton.jit
    def double(values):
        places = values + language.arange(0, 1024)
        language.store(places, language.load(places) * 2)

    def work():
        values = torch.arange(1024).cuda()
        for _ in range(3):
            double[(1,)](values)
        return values.cpu().sum().item()

    return work


name = sys.argv[1]
work = globals()[f"with_{name}"]()
work()
if "count" in sys.argv:
    import torch

    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        work()
        time.sleep(0.05)
    profiler.export_chrome_trace(f"{name}.json")
    kinds = [event.get("cat") for event in json.loads(Path(f"{name}.json").read_text())["traceEvents"]]
    Path(f"{name}.counts").write_text(json.dumps({"kernel": kinds.count("kernel"), "copy": kinds.count("gpu_memcpy")}))
else:
    start = time.time_ns()
    print(work())
    Path(f"{name}.span").write_text(json.dumps([start, time.time_ns()]))
sys.exit(3)
