"""A thread works in pure Python beside the loop, which then waits for the GIL after every operator. The fix is to give
that work a process of its own."""

import multiprocessing
import threading

import torch
from common import WIDTH, Run, batch_weight, host_matrix

PASSES = 8


def index_documents() -> None:
    while True:
        batch_weight(0)


run = Run(uneven=True)
host_weights = host_matrix() / WIDTH
weights = host_weights.cuda()
host_batch = host_matrix()
batch = host_batch.cuda()
worker = multiprocessing.get_context("fork").Process if run.fixed else threading.Thread
worker(target=index_documents, daemon=True).start()

for _ in run.steps():
    for _ in range(PASSES):
        output = batch @ weights  # SLOW: waits for the GIL
    torch.cuda.synchronize()

run.finish(torch.allclose(output[-1].cpu(), host_batch[-1] @ host_weights, rtol=1e-2, atol=1e-5))
