"""Each step collects garbage, which walks through every object of the program while the GPU idles. The fix is to
freeze those that were there before the loop."""

import gc

import torch
from common import Model, Run, host_matrix

PASSES = 24

run = Run()
model = Model()
host_batch = host_matrix()
batch = host_batch.cuda()
if run.fixed:
    gc.collect()
    gc.freeze()

for _ in run.steps():
    gc.collect()  # SLOW: collects
    output = model.repeat(batch, PASSES)
    torch.cuda.synchronize()

run.finish(model.is_correct(host_batch, output))
