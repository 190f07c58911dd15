"""operators.py cnn|transformer FILE: one training step, with an NVTX range round each operator.

FILE gets each operator's name, and the storages of the GPU tensors that the dispatcher gave it and got back.
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves


class Lister(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.operators: list[dict[str, object]] = []

    def __torch_dispatch__(self, operator: Any, _: Any, arguments: Any = (), keywords: Any = None) -> Any:
        with torch.cuda.nvtx.range(f"op {len(self.operators)}"):
            result = operator(*arguments, **(keywords or {}))
        tensors = [leaf for leaf in tree_leaves((arguments, keywords, result)) if isinstance(leaf, torch.Tensor)]
        storages = {tensor.untyped_storage().data_ptr() for tensor in tensors if tensor.is_cuda and tensor.numel() > 0}
        self.operators.append({"name": str(operator), "storages": sorted(storages)})
        return result


class Residual(nn.Module):  # type: ignore[misc]
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.main = nn.Sequential(*convolution(inputs, outputs, 3, stride), nn.ReLU(True), *convolution(outputs, outputs, 3, 1))
        self.skip = nn.Sequential(*(convolution(inputs, outputs, 1, stride) if stride > 1 else []))

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        return (self.main(batch) + self.skip(batch)).relu_()


def convolution(inputs: int, outputs: int, size: int, stride: int) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs)]


def cnn() -> tuple[nn.Module, torch.Tensor]:
    """A residual network of 18 layers."""
    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    stem = [*convolution(3, 64, 7, 2), nn.ReLU(True), nn.MaxPool2d(3, 2, 1)]
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 1000)]
    return nn.Sequential(*stem, *map(Residual, widths, widths[1:]), *head), torch.randn(16, 3, 224, 224)


def transformer() -> tuple[nn.Module, torch.Tensor]:
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(512, 8, 2048, batch_first=True), 6)
    model = nn.Sequential(nn.Embedding(1000, 512), encoder, nn.Linear(512, 1000), nn.Flatten(0, 1))
    return model.bfloat16(), torch.randint(1000, (8, 256))


def main() -> None:
    model, batch = {"cnn": cnn, "transformer": transformer}[sys.argv[1]]()
    model, batch = model.cuda(), batch.cuda()
    optimizer = torch.optim.AdamW(model.parameters())

    def step() -> None:
        optimizer.zero_grad()
        scores = model(batch)
        nn.functional.cross_entropy(scores, torch.arange(len(scores), device="cuda") % 1000).backward()
        optimizer.step()

    step()
    with Lister() as lister:
        step()
    torch.cuda.synchronize()
    Path(sys.argv[2]).write_text(json.dumps(lister.operators), encoding="utf-8")


if __name__ == "__main__":
    main()
