"""The DataLoader prepares each batch in the training process, while the GPU idles. The fix is to give it workers. With
the option `one` it has one already, which cannot keep up."""

import math
import sys

import numpy as np
import torch
from common import Model, Run, host_matrix

BATCH = 16
PASSES = 8


def smooth(values: np.ndarray) -> np.ndarray:
    for _ in range(12):
        values = np.convolve(np.sort(values), np.ones(64) / 64, mode="same")
    return values


class Signals(torch.utils.data.Dataset[float]):  # type: ignore[misc]
    def __len__(self) -> int:
        return 1 << 16

    def __getitem__(self, index: int) -> float:
        return float(smooth(np.sin(np.arange(4096) + index)).std())


run = Run("one", uneven=True)
model = Model()
host_batch = host_matrix()
batch = host_batch.cuda()
workers = 8 if run.fixed else 1 if "one" in sys.argv else 0
batches = iter(torch.utils.data.DataLoader(Signals(), batch_size=BATCH, num_workers=workers, pin_memory=run.fixed))

for step in run.steps():
    weights = next(batches)  # SLOW: loads
    total = (weights.cuda().sum() * model.repeat(batch, PASSES)[-1, -1]).item()
    last = step

weight = sum(Signals()[last * BATCH + item] for item in range(BATCH))
run.finish(math.isclose(total, weight * float(model.expected_last_row(host_batch)[-1]), rel_tol=1e-2, abs_tol=1e-5))
