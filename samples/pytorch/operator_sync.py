"""`torch.tensor` uploads a number, and so waits for all that is before it on the GPU. The fix is `torch.full`. With the
option `mask` it is indexing by a mask that waits, to learn the size of its result, and the fix is `torch.where`."""

import math
import sys

import torch
from common import Model, Run, batch_weight, host_matrix

BATCHES = 4
PASSES = 3

run = Run("mask")
model = Model()
host_batch = host_matrix()
batch = host_batch.cuda()
by_mask = "mask" in sys.argv

for _ in run.steps():
    parts = []
    for index in range(BATCHES):
        weight = batch_weight(index)
        row = model.repeat(batch, PASSES)[-1]
        if by_mask:
            positive = torch.where(row > 0, row, 0) if run.fixed else row[row > 0]  # SLOW: mask
            parts.append(positive.sum() * weight)
        elif run.fixed:
            parts.append(row.relu().sum() * torch.full((), weight, device="cuda"))
        else:
            parts.append(row.relu().sum() * torch.tensor(weight, device="cuda"))  # SLOW: scalar
    total = torch.stack(parts).sum().item()

expected = float(model.expected_last_row(host_batch).relu().sum()) * sum(map(batch_weight, range(BATCHES)))
run.finish(math.isclose(total, expected, rel_tol=1e-2, abs_tol=1e-5))
