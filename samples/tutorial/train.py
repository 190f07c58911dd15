"""Trains a small convolutional network for one epoch, on random images that are kept in the host's memory."""

import torch
from torch import nn


def stage(inputs: int, outputs: int, stride: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, stride, stride), nn.BatchNorm2d(outputs), nn.ReLU())


torch.manual_seed(0)
model = nn.Sequential(stage(3, 128, 4), stage(128, 256, 2), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(256, 10))
optimizer = torch.optim.SGD(model.cuda().parameters(), lr=0.01)
batches = torch.rand(28, 128, 3, 224, 224)
all_labels = torch.randint(10, (28, 128)).cuda()

total = torch.zeros((), device="cuda")
for turn, (batch, labels) in enumerate(zip(batches, all_labels)):
    images = batch.cuda()
    loss = nn.functional.cross_entropy(model(images), labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    total += loss.detach()
print(f"mean loss {total.item() / len(batches):.4f}")
