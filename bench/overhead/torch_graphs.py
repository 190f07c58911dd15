"""PyTorch loops that replay CUDA graphs, run in rounds for measure.py: `decode` or `reduce-overhead`."""

import os
import sys
import time
from collections.abc import Callable

import torch

WARM_UP_STEPS = 5
STEPS_PER_ROUND = 20
WIDTH, WORDS, CONTEXT = 256, 1000, 128


def decode() -> Callable[[], object]:
    """One graph for each token, which the host then reads."""
    layer = torch.nn.TransformerDecoderLayer(WIDTH, 4, 4 * WIDTH, batch_first=True)
    layers = torch.nn.TransformerDecoder(layer, 8).cuda().eval().requires_grad_(False)
    embedding = torch.randn(WORDS, WIDTH, device="cuda")
    context = torch.randn(1, CONTEXT, WIDTH, device="cuda")
    token = torch.zeros(1, 1, dtype=torch.long, device="cuda")

    def next_token() -> None:
        token.copy_((layers(embedding[token], context) @ embedding.T).argmax(-1))

    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        next_token()
    with torch.cuda.graph(graph, stream=stream):
        next_token()

    def step() -> object:
        graph.replay()
        return token.item()

    return step


def reduce_overhead() -> Callable[[], object]:
    """A training step whose forward and backward passes are a graph each."""
    blocks = [(torch.nn.Linear(WIDTH, WIDTH), torch.nn.LayerNorm(WIDTH), torch.nn.GELU()) for _ in range(12)]
    model = torch.nn.Sequential(*(module for block in blocks for module in block)).cuda()
    compiled = torch.compile(model, mode="reduce-overhead")
    optimizer = torch.optim.SGD(model.parameters(), 0.01, fused=True)
    batch = torch.randn(64, WIDTH, device="cuda")

    def step() -> object:
        optimizer.zero_grad()
        loss = compiled(batch).square().mean()
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


def main() -> None:
    torch.manual_seed(0)
    step = {"decode": decode, "reduce-overhead": reduce_overhead}[sys.argv[1]]()
    for _ in range(WARM_UP_STEPS):
        step()
    with open(os.environ["REQUESTS"]) as requests, open(os.environ["REPLIES"], "w") as replies:
        for _ in requests:
            step()  # The process has been idle.
            with torch.cuda.nvtx.range("round"):
                start = time.perf_counter()
                for _ in range(STEPS_PER_ROUND):
                    step()
                seconds = time.perf_counter() - start
            print(seconds, file=replies, flush=True)


if __name__ == "__main__":
    main()
