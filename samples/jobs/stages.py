"""A pipeline of two stages, which pass each batch on by send and receive. The second sleeps; the fix is not to."""

import time

import ranks
import torch
import torch.distributed as dist

torch.set_grad_enabled(False)
model = ranks.layers(2)
batches = ranks.batch(4 * 64).chunk(4)
passed = torch.empty_like(batches[0])


def step(fixed: bool) -> float:
    total = torch.zeros(1, device="cuda")
    for batch in batches:
        if ranks.rank == 0:
            dist.send(model(batch), 1)
            continue
        dist.recv(passed, 0)
        total += model(passed).norm().item()
        if not fixed:
            time.sleep(0.008)  # SLOW: sleeps
    dist.broadcast(total, 1)
    return float(total.item())


ranks.run(step)
