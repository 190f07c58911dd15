"""A training loop in which the host never waits for the GPU."""

import torch

model = torch.nn.Sequential(torch.nn.Linear(2048, 2048), torch.nn.ReLU(), torch.nn.Linear(2048, 2048)).cuda()
batch = torch.randn(2048, 2048, device="cuda")


def train_step() -> torch.Tensor:
    loss: torch.Tensor = model(batch).square().mean()
    loss.backward()
    with torch.no_grad():
        for weight in model.parameters():
            weight -= 0.01 * weight.grad
            weight.grad = None
    return loss.detach()


def train(steps: int) -> torch.Tensor:
    total = torch.zeros((), device="cuda")
    for _ in range(steps):
        with torch.cuda.nvtx.range("step"):
            loss = train_step()
            total += loss
    return total


print(train(30).item())
