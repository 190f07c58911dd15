"""A blocking all-reduce is followed by work that does not need its result. The fix is async_op=True. With the option
`dependent` every layer needs the sum before it, as in tensor parallelism, and there is nothing to fix."""

import ranks
import torch
import torch.distributed as dist

torch.set_grad_enabled(False)
model = ranks.layers(6)
batch = ranks.batch(16384)
counts = ranks.batch(2048)


def dependent_step(_: bool) -> float:
    activations = batch[:8]
    for block in [*model] * 3:
        activations = block(activations)
        dist.all_reduce(activations)
    return float(activations.norm().item())


def step(fixed: bool) -> float:
    totals = counts.abs()
    work = dist.all_reduce(totals, async_op=fixed)  # SLOW: waits at once
    output = model(batch)
    if fixed:
        work.wait()
    return float((totals.norm() + output.norm()).item())


ranks.run(dependent_step if ranks.option == "dependent" else step)
