"""Each step sleeps before it gives the GPU its work. The fix is not to. With the option `hidden` it sleeps while the
GPU is busy, which costs nothing."""

import sys
import time

from common import Model, Run, host_matrix

PASSES = 16
PAUSE_S = 0.003

run = Run("hidden")
model = Model()
host_batch = host_matrix()
batch = host_batch.cuda()
hidden = "hidden" in sys.argv

for _ in run.steps():
    if not run.fixed and not hidden:
        time.sleep(PAUSE_S)  # SLOW: sleeps
    output = model.repeat(batch, PASSES)
    if not run.fixed and hidden:
        time.sleep(PAUSE_S)
    output[-1, -1].item()

run.finish(model.is_correct(host_batch, output))
