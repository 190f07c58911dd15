"""Rank 1 sleeps in every step of data-parallel training, and the other waits for it. The fix is not to sleep. With the
option `fsdp` the model is sharded, and with `busy` the rank computes on the host instead of sleeping."""

import time

import ranks
import torch
from torch.distributed.fsdp import fully_shard
from torch.nn.parallel import DistributedDataParallel

model: torch.nn.Module = ranks.layers(3, 512)
if ranks.option == "fsdp":
    for block in model.children():
        fully_shard(block)
    fully_shard(model)
else:
    model = DistributedDataParallel(model)
optimizer = torch.optim.SGD(model.parameters(), lr=0)
batch = ranks.batch(256, 512)


def count_words() -> int:
    return sum(len(str(number)) for number in range(250_000))  # SLOW: computes


def step(fixed: bool) -> float:
    if ranks.rank == 1 and not fixed:
        if ranks.option == "busy":
            count_words()
        else:
            time.sleep(0.02)  # SLOW: sleeps
    optimizer.zero_grad()
    loss = model(batch).square().mean()
    loss.backward()
    optimizer.step()
    return float(loss.item())


ranks.run(step)
