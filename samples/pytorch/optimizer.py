"""The forward and backward passes are one graph, so the step is bound by the optimizer's Python loop over its
parameters. The fix is `fused=True`. With the option `single` the optimizer has no fused form and launches kernels for
each parameter, and the fix is `foreach=True`."""

import sys

import torch
from common import Run

LAYERS = 48
WIDTH = 128

run = Run("single")
torch.manual_seed(0)
network = torch.nn.ModuleList(torch.nn.Linear(WIDTH, WIDTH) for _ in range(LAYERS)).cuda()
inputs = torch.randn(WIDTH, WIDTH, device="cuda")
optimizer = (
    torch.optim.RMSprop(network.parameters(), lr=1e-5, foreach=run.fixed)
    if "single" in sys.argv
    else torch.optim.AdamW(network.parameters(), lr=1e-4, fused=run.fixed or None)
)


def forward_and_backward() -> torch.Tensor:
    loss = torch.stack([layer(inputs) for layer in network]).square().mean()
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
