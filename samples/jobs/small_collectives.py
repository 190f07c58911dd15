"""Each gradient is summed over the ranks by an all-reduce of its own. The fix is one for them all."""

import ranks
import torch
import torch.distributed as dist

model = ranks.layers(12, 64)
batch = ranks.batch(256, 64)


def step(fixed: bool) -> float:
    model.zero_grad()
    model(batch).square().sum().backward()
    tensors = [parameter.grad for parameter in model.parameters()]
    if fixed:
        bucket = torch.cat([tensor.reshape(-1) for tensor in tensors])
        dist.all_reduce(bucket)
        sums = bucket.split([tensor.numel() for tensor in tensors])
        torch._foreach_copy_(tensors, [piece.view_as(tensor) for piece, tensor in zip(sums, tensors, strict=True)])
    else:
        for tensor in tensors:
            dist.all_reduce(tensor)  # SLOW: small
    return float((tensors[0].norm() + tensors[-1].norm()).item())


ranks.run(step)
