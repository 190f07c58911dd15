"""A compiled function is given a new length every fourth step, and is compiled again for each. The fix is to compile
it for any length."""

import sys

import torch
from common import WIDTH, Model, Run, host_matrix

PASSES = 16


def normalize(rows: torch.Tensor) -> torch.Tensor:
    return (rows - rows.mean(1, keepdim=True)) / rows.std(1, keepdim=True)


# This backend needs no C compiler. The first call also imports the compiler, which takes seconds.
compiled = torch.compile(normalize, backend="aot_eager", dynamic="fixed" in sys.argv)
compiled(torch.ones(WIDTH - 1, WIDTH, device="cuda" if torch.cuda.is_available() else "cpu"))
run = Run(uneven=True)
model = Model()
host_batch = host_matrix()
batch = host_batch.cuda()

for step in run.steps():
    output = model.repeat(batch, PASSES)
    rows = compiled(output[-64 - step // 4 :].clone())  # SLOW: compiles again
    output[-1, -1].item()

run.finish(torch.allclose(rows[-1], normalize(output[-1:])[0], atol=1e-3) and model.is_correct(host_batch, output))
