"""`.item()` on each batch's loss makes the host wait, so it prepares the next batch while the GPU idles. The fix is to
keep the losses on the GPU until the step ends."""

import math

import torch
from common import Model, Run, batch_weight, host_matrix

BATCHES = 4
PASSES = 3

run = Run()
model = Model()
host_batch = host_matrix()
batch = host_batch.cuda()

for _ in run.steps():
    losses = []
    for index in range(BATCHES):
        weight = batch_weight(index)
        outputs = [model(batch) for _ in range(PASSES)]
        loss = outputs[-1][-1, -1] * weight
        losses.append(loss if run.fixed else loss.item())  # SLOW: hidden sync
    total = sum(torch.stack(losses).tolist() if run.fixed else losses)
    torch.cuda.synchronize()

expected = float(model.expected_last_row(host_batch)[-1]) * sum(map(batch_weight, range(BATCHES)))
run.finish(math.isclose(total, expected, rel_tol=1e-2, abs_tol=1e-5))
