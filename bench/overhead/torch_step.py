"""A launch-bound eager training step, run in rounds for measure.py. With --profiler, under torch.profiler."""

import os
import sys
import time

import torch

WARM_UP_STEPS = 5
STEPS_PER_ROUND = 3


def main() -> None:
    torch.manual_seed(0)
    layer = torch.nn.TransformerEncoderLayer(128, 4, 256, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), foreach=False)
    batch = torch.randn(4, 32, 128, device="cuda")

    def step() -> float:
        start = time.perf_counter()
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
        torch.cuda.synchronize()
        return time.perf_counter() - start

    for _ in range(WARM_UP_STEPS):
        step()
    profiler = torch.profiler.profile()
    if "--profiler" in sys.argv:
        profiler.start()
    with open(os.environ["REQUESTS"]) as requests, open(os.environ["REPLIES"], "w") as replies:
        for _ in requests:
            step()  # The process has been idle.
            print(sum(step() for _ in range(STEPS_PER_ROUND)) / STEPS_PER_ROUND, file=replies, flush=True)
    os._exit(0)  # Digesting a profile takes longer than all the steps, and is no part of their time.


if __name__ == "__main__":
    main()
