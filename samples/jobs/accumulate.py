"""Gradients are accumulated over four batches, and averaged over the ranks after each. The fix is no_sync."""

import contextlib

import ranks
import torch
from torch.nn.parallel import DistributedDataParallel

BATCHES = 4

model = DistributedDataParallel(ranks.layers(3))
optimizer = torch.optim.SGD(model.parameters(), lr=0)
batches = ranks.batch(BATCHES * 256).chunk(BATCHES)


def step(fixed: bool) -> float:
    optimizer.zero_grad()
    for number, batch in enumerate(batches):
        with model.no_sync() if fixed and number < BATCHES - 1 else contextlib.nullcontext():
            model(batch).square().mean().backward()  # SLOW: averages each time
    optimizer.step()
    return float(next(model.parameters()).grad.norm().item())


ranks.run(step)
