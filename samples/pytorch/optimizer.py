"""The forward and backward passes are one graph, so the step is bound by the optimizer's Python loop over its
parameters. The fix is `fused=True`. With the option `single` the optimizer has no fused form and launches kernels for
each parameter, and the fix is `foreach=True`."""

import sys

import torch
from common import Run

PARAMETERS = 96
WIDTH = 64

run = Run("single")
torch.manual_seed(0)
weights = [torch.randn(WIDTH, WIDTH).cuda().requires_grad_() for _ in range(PARAMETERS)]
inputs = torch.randn(WIDTH, WIDTH, device="cuda")
optimizer = (
    torch.optim.RMSprop(weights, lr=1e-3, foreach=run.fixed)
    if "single" in sys.argv
    else torch.optim.AdamW(weights, lr=1e-3, fused=run.fixed or None)
)


def forward_and_backward() -> torch.Tensor:
    loss = (torch.stack(weights) * inputs).square().mean()
    loss.backward()
    return loss.detach()


graph = torch.cuda.CUDAGraph()
torch.cuda.synchronize()
with torch.cuda.stream(torch.cuda.Stream()):
    first_loss = forward_and_backward().item()
optimizer.zero_grad()
with torch.cuda.graph(graph):
    loss = forward_and_backward()

for _ in run.steps():
    graph.replay()
    optimizer.step()  # SLOW: eager optimizer
    last_loss = loss.item()

run.finish(last_loss < first_loss)
