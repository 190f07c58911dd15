"""What the training samples share: a two-layer network, its optimizer and its data."""

import torch
from common import WIDTH, host_matrix

HIDDEN = 1536
BATCHES = 2


def network_and_optimizer() -> tuple[torch.nn.Module, torch.optim.Optimizer]:
    """Both on the host, so that they can be made before a held sample's turn."""
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(WIDTH, HIDDEN), torch.nn.ReLU(), torch.nn.Linear(HIDDEN, WIDTH))
    return network, torch.optim.SGD(network.parameters(), lr=0.01, momentum=0.5)


def host_batches() -> list[tuple[torch.Tensor, torch.Tensor]]:
    """Inputs, and targets that can be learnt from them."""
    return [(inputs, inputs / 2) for inputs in (host_matrix() for _ in range(BATCHES))]


def has_learnt(losses: list[float]) -> bool:
    """Whether the loss on the last step's batch has fallen since that batch was first seen."""
    return losses[-1] < losses[(len(losses) - 1) % BATCHES]
