"""Runs every Python snippet on the GPU, and checks that each copy delivers its data."""

import contextlib
import copy
import ctypes
import gc
import importlib.util
import io
import multiprocessing
import os
import re
import sys
import unittest
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from types import SimpleNamespace

import snippets


def has_gpu():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


# ctest reports 77 as skipped.
if not has_gpu():
    sys.exit(77)

import numpy

SIZE = 1024
ON_HOST, ON_DEVICE = 1.0, 2.0
# What the snippets for JAX take, whose comments look like those for PyTorch.
FOR_JAX = {"results": [], "value": 1, "values": [1], "longest": 2}


def filled(value):
    return numpy.full(SIZE, value, "float32")


def for_host_code():
    from torch.utils.data import DataLoader

    modules = {"copy": copy, "gc": gc, "multiprocessing": multiprocessing}
    classes = {kind.__name__: kind for kind in (DataLoader, ProcessPoolExecutor, ThreadPoolExecutor)}
    saving = {"saver": ThreadPoolExecutor(1), "saving": None, "save": lambda *_: None, "path": io.BytesIO(), "state": {}}
    return modules | classes | saving | {"dataset": range(4), "num_workers": 2, "work": os.getpid}


def common():
    counts = {"turn": 1, "slot": 1, "count": 2, "stages": 2, "streams": 2, "changed_on_host": True}
    counts |= for_host_code()
    return counts | {"ctypes": ctypes, "numpy": numpy, "source": filled(ON_HOST), "issue": lambda *_: None}


class Framework:
    """`given` is what a snippet may take from the program around it; `declared` is what one piece makes for another."""

    # Where a copy may leave its data.
    uploaded = ["tensor", "array", "inputs[1]", "tensors[0]", "arrays[0]"]
    downloaded = ["host", "destination", "results[-1]", "values[0]", "values"]

    def test_every_piece_runs(self):
        pieces = snippets.pieces(self.dialect)
        self.assertTrue(pieces)
        for piece in pieces:
            with self.subTest(piece["code"]):
                names = common() | self.given()
                names |= self.declared(names) | {"events": [names.get("event")] * 2}
                names["kept"] = names.get("inputs", [None])[0]
                self.run_code(piece["code"], names)
                for future in filter(None, map(names.get, ("saving", "future"))):
                    future.result()
                self.assertEqual(numpy.mean(self.on_host(names["source"])), ON_HOST)
                if piece["moves"] == "up":
                    self.assertIn(ON_HOST, self.values_in(self.uploaded, names))
                if piece["moves"] == "down":
                    self.assertIn(ON_DEVICE, self.values_in(self.downloaded, names))

    def run_code(self, code, names):
        self.finish()
        exec(code, names)
        self.finish()

    def values_in(self, places, names):
        found = [eval(place, names) for place in places if place.split("[")[0] in names and place != "results[-1]"]
        found += list(names["results"])[-1:] if "results[-1]" in places else []
        return {float(numpy.mean(self.on_host(value))) for value in found}


@unittest.skipUnless(importlib.util.find_spec("torch"), "needs PyTorch")
class PyTorch(Framework, unittest.TestCase):
    dialect = "pytorch"

    def given(self):
        import torch

        os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT=str(20_000 + os.getpid() % 10_000))
        os.environ.update(RANK="0", WORLD_SIZE="1")
        on_device = lambda: torch.from_numpy(filled(ON_DEVICE)).cuda()
        event = torch.cuda.Event()
        event.record()
        model = torch.nn.Linear(4, 4).cuda()
        model.generation_config = SimpleNamespace()
        return {
            "torch": torch,
            "tensor": on_device(),
            "host": torch.from_numpy(filled(ON_HOST)).pin_memory(),
            "source": torch.from_numpy(filled(ON_HOST)),
            "host_pieces": [torch.from_numpy(filled(ON_HOST))] * 4,
            "pieces": [on_device(), on_device()],
            "targets": [on_device(), on_device()],
            "step": lambda values: values * 2,
            "stream": torch.cuda.Stream(),
            "other": torch.cuda.Stream(),
            "others": [torch.cuda.Stream()],
            "event": event,
            "model": model,
            "YourOptimizer": torch.optim.AdamW,
            "state": model.state_dict(),
            "number": 3.0,
            "size": SIZE,
            "indices": torch.arange(4, device="cuda"),
            "repeats": torch.ones(SIZE, dtype=torch.long, device="cuda"),
            "mask": on_device() > 0,
            "condition": on_device().sum() > 0,
            "matrix": torch.eye(4, device="cuda"),
        }

    def for_ranks(self, code, names):
        """A job of one rank, for the snippets that need a process group."""
        if not re.search(r"\bdist\.|work\.wait|no_sync|_prefetch", code):
            return {}
        from torch.distributed.fsdp import BackwardPrefetch, fully_shard

        torch = names["torch"]
        dist = torch.distributed
        dist.init_process_group("nccl")
        return {
            "dist": dist,
            "contextlib": contextlib,
            "BackwardPrefetch": BackwardPrefetch,
            "tensors": [names["tensor"].clone().view(2, -1).t(), names["tensor"].clone()],
            "work": dist.all_reduce(names["tensor"], async_op=True),
            "model": torch.nn.parallel.DistributedDataParallel(names["model"]),
            "batch": names["matrix"],
            "steps_now": False,
            "layers": [fully_shard(torch.nn.Linear(4, 4).cuda()) for _ in range(2)],
        }

    def run_code(self, code, names):
        self.finish()
        names.update(self.for_ranks(code, names))
        exec(code, names)
        self.finish()

    def declared(self, names):
        torch, tensor = names["torch"], names["tensor"]
        graph, static_input = torch.cuda.CUDAGraph(), tensor.clone()
        with torch.cuda.graph(graph):
            static_input.add_(1)
        return {
            "side": torch.cuda.Stream(),
            "inputs": [tensor.clone(), tensor.clone()],
            "results": [],
            "graph": graph,
            "static_input": static_input,
        }

    def finish(self):
        import torch

        torch.cuda.synchronize()
        torch.cuda.set_stream(torch.cuda.default_stream())
        if torch.distributed.is_initialized():
            torch.distributed.destroy_process_group()

    def on_host(self, value):
        return value.cpu().numpy() if hasattr(value, "cpu") else value

    def test_every_reported_snippet_runs(self):
        whole = snippets.whole("pytorch")
        self.assertTrue(whole)
        for code in whole:
            with self.subTest(code):
                self.run_code(code, common() | self.given() | FOR_JAX)


@unittest.skipUnless(importlib.util.find_spec("triton"), "needs Triton")
class Triton(PyTorch):
    dialect = "triton"
    test_every_reported_snippet_runs = None

    @classmethod
    def setUpClass(cls):
        global language
        import triton
        import triton.language as language

        @triton.jit
        def double(values):
            places = values + language.arange(0, 1024)
            language.store(places, language.load(places) * 2)

        cls.kernel = double

    def given(self):
        return super().given() | {"kernel": type(self).kernel, "grid": (1,)}


@unittest.skipUnless(importlib.util.find_spec("cupy"), "needs CuPy")
class CuPy(Framework, unittest.TestCase):
    dialect = "cupy"

    def given(self):
        import cupy
        import cupyx

        host = cupyx.empty_pinned(SIZE, "float32")
        host[:] = ON_HOST
        array = cupy.asarray(filled(ON_DEVICE))
        step = lambda values: cupy.multiply(values, 1, out=values)
        step(array)
        return {
            "cupy": cupy,
            "cupyx": cupyx,
            "array": array,
            "host": host,
            "host_pieces": [filled(ON_HOST)] * 4,
            "pieces": [array, array],
            "step": step,
            "stream": cupy.cuda.Stream(),
            "event": cupy.cuda.Event(),
        }

    def declared(self, names):
        cupy, array = names["cupy"], names["array"]
        with cupy.cuda.Stream(non_blocking=True) as side:
            side.begin_capture()
            names["step"](array)
            graph = side.end_capture()
        return {"side": side, "inputs": [array.copy(), array.copy()], "results": [], "graph": graph}

    def finish(self):
        import cupy

        cupy.cuda.Device().synchronize()
        cupy.cuda.Stream.null.use()

    def on_host(self, value):
        return value.get() if hasattr(value, "get") else value

    def test_a_raised_stream_has_its_priority(self):
        raising = [piece["code"] for piece in snippets.pieces("cupy") if "priority=-1" in piece["code"]]
        self.assertTrue(raising)
        for code in raising:
            names, priority = common() | self.given(), ctypes.c_int()
            self.run_code(code, names)
            ctypes.CDLL("libcuda.so.1").cuStreamGetPriority(ctypes.c_void_p(names["stream"].ptr), ctypes.byref(priority))
            self.assertEqual(priority.value, -1)


@unittest.skipUnless(importlib.util.find_spec("numba"), "needs Numba")
class Numba(Framework, unittest.TestCase):
    dialect = "numba"

    @classmethod
    def setUpClass(cls):
        # Numba's CUDA target still looks for names that NumPy has dropped.
        for old, new in (("row_stack", "vstack"), ("in1d", "isin"), ("trapz", "trapezoid")):
            if not hasattr(numpy, old):
                setattr(numpy, old, lambda *arguments, name=new: getattr(numpy, name)(*arguments))
        global cuda
        from numba import cuda

        @cuda.jit
        def double(values):
            values[cuda.grid(1)] *= 2

        cls.kernel = [double]

    def given(self):
        host = cuda.pinned_array(SIZE, "float32")
        host[:] = ON_HOST
        return {
            "cuda": cuda,
            "array": cuda.to_device(filled(ON_DEVICE)),
            "target": cuda.to_device(filled(0)),
            "host": host,
            "host_pieces": [filled(ON_HOST)] * 4,
            "kernel": self.kernel[0],
            "grid": 128,
            "block": SIZE // 128,
            "stream": cuda.stream(),
            "event": cuda.event(),
        }

    def declared(self, names):
        results = cuda.pinned_array((2, SIZE), "float32")
        results[:] = 0
        inputs = [cuda.to_device(filled(ON_DEVICE)) for _ in range(2)]
        return {"side": cuda.stream(), "inputs": inputs, "results": results, "destination": results[0]}

    def finish(self):
        cuda.synchronize()

    def on_host(self, value):
        return value.copy_to_host() if hasattr(value, "copy_to_host") else value


@unittest.skipUnless(importlib.util.find_spec("jax"), "needs JAX")
class Jax(Framework, unittest.TestCase):
    dialect = "jax"

    def given(self):
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax

        example = jax.device_put(filled(ON_DEVICE))
        padding = {"values": filled(ON_HOST), "longest": 2 * SIZE}
        return {"jax": jax, "function": lambda values: values * 2, "example": example, "value": example} | padding

    def declared(self, names):
        return {"results": []}

    def finish(self):
        pass

    def on_host(self, value):
        return value


if __name__ == "__main__":
    unittest.main()
