"""A launch-bound eager training step. Prints the median step's milliseconds; --profiler runs it under torch.profiler."""

import contextlib
import os
import statistics
import sys
import time

import torch

WARM_UP_STEPS = 15
TIMED_STEPS = 60


def main() -> None:
    torch.manual_seed(0)
    layer = torch.nn.TransformerEncoderLayer(128, 4, 256, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 8).cuda()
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
    with torch.profiler.profile() if "--profiler" in sys.argv else contextlib.nullcontext():
        print(f"{statistics.median(step() for _ in range(TIMED_STEPS)) * 1e3:.3f}", flush=True)
        if "--profiler" in sys.argv:
            # Digesting the profile takes far longer than the steps, and is no part of their time.
            os._exit(0)


if __name__ == "__main__":
    main()
