"""FSDP gathers a layer's parameters only once the backward pass has reached it. The fix is to prefetch them."""

import ranks
import torch
from torch.distributed.fsdp import BackwardPrefetch, FullyShardedDataParallel
from torch.distributed.fsdp.wrap import ModuleWrapPolicy


def sharded(prefetch: BackwardPrefetch | None) -> tuple[torch.nn.Module, torch.optim.Optimizer]:
    policy = ModuleWrapPolicy([torch.nn.Linear])
    model = FullyShardedDataParallel(ranks.layers(4), auto_wrap_policy=policy, backward_prefetch=prefetch)
    return model, torch.optim.SGD(model.parameters(), lr=0)


variants = {False: sharded(None), True: sharded(BackwardPrefetch.BACKWARD_PRE)}
batch = ranks.batch(32768)


def step(fixed: bool) -> float:
    model, optimizer = variants[fixed]
    optimizer.zero_grad()
    loss = model(batch).square().mean()
    loss.backward()  # SLOW: gathers late
    optimizer.step()
    return float(loss.item())


ranks.run(step)
