"""Each step writes a checkpoint, while the GPU idles. The fix is to copy it to the host and let a thread write that."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from common import Model, Run, host_matrix

PASSES = 48

run = Run()
model = Model()
host_batch = host_matrix()
batch = host_batch.cuda()

with tempfile.TemporaryDirectory() as directory, ThreadPoolExecutor(1) as saver:
    saving = saver.submit(int)
    for step in run.steps():
        output = model.repeat(batch, PASSES)
        path = Path(directory) / f"{step}.pt"
        if run.fixed:
            saving.result()
            saving = saver.submit(torch.save, output.to("cpu", copy=True), path)
        else:
            torch.save(output, path)  # SLOW: saves
    saving.result()
    saved = torch.load(path)

run.finish(model.is_correct(host_batch, saved))
