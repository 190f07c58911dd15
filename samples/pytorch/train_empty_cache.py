"""A training loop that calls `empty_cache` after each step, so the next one has to allocate its tensors from the driver
again. The fix is to leave PyTorch's cache alone."""

import torch
from common import Run
from training import BATCHES, has_learnt, host_batches, network_and_optimizer

network, optimizer = network_and_optimizer()
pageable = host_batches()
run = Run()
network.cuda()
dataset = [[tensor.cuda() for tensor in batch] for batch in pageable]

losses = []
for step in run.steps():
    inputs, targets = dataset[step % BATCHES]
    loss = torch.nn.functional.mse_loss(network(inputs), targets)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    losses.append(loss.item())
    del loss
    if not run.fixed:
        torch.cuda.empty_cache()  # SLOW: gives the memory back

run.finish(has_learnt(losses))
