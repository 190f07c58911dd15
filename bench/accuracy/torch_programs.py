"""Eager PyTorch programs whose kernels are shorter than their launches. Each function returns a program's step."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

Step = Callable[[], object]
DEVICE = "cuda"


def _training(model: nn.Module, loss: Callable[[], Tensor], optimizer: torch.optim.Optimizer) -> Step:
    def step() -> float:
        optimizer.zero_grad()
        value = loss()
        value.backward()
        optimizer.step()
        return float(value.item())

    model.train()
    return step


def _inference(forward: Step) -> Step:
    def step() -> object:
        with torch.no_grad():
            return forward()

    return step


def _generation(family: str, tokens: int, **sizes: int) -> Step:
    import transformers

    config = transformers.AutoConfig.for_model(family, vocab_size=512, bos_token_id=0, eos_token_id=1, **sizes)
    model = transformers.AutoModelForCausalLM.from_config(config).to(DEVICE).eval()
    prompt = torch.randint(2, 512, (1, 8), device=DEVICE)
    options = {"attention_mask": torch.ones_like(prompt), "min_new_tokens": tokens, "max_new_tokens": tokens}
    return lambda: model.generate(prompt, pad_token_id=0, **options)


def experts() -> Step:
    """A mixture of experts that asks, for each expert, which tokens it gets."""
    gate = nn.Linear(128, 16).to(DEVICE)
    networks = [nn.Sequential(nn.Linear(128, 256), nn.SiLU(), nn.Linear(256, 128)).to(DEVICE) for _ in range(16)]
    tokens = torch.randn(256, 128, device=DEVICE)

    def step() -> Tensor:
        weights, chosen = gate(tokens).softmax(-1).topk(2)
        output = torch.zeros_like(tokens)
        for number, network in enumerate(networks):
            rows, places = torch.where(chosen == number)
            output.index_add_(0, rows, network(tokens[rows]) * weights[rows, places, None])
        return output

    return _inference(step)


def mlp() -> Step:
    model = nn.Sequential(*(layer for _ in range(12) for layer in (nn.Linear(128, 128), nn.ReLU()))).to(DEVICE)
    batch = torch.randn(64, 128)
    return _training(model, lambda: model(batch.to(DEVICE)).square().mean(), torch.optim.SGD(model.parameters(), 0.01))


def transformer() -> Step:
    model = nn.TransformerEncoder(nn.TransformerEncoderLayer(128, 4, 256, batch_first=True), 3).to(DEVICE)
    batch = torch.randn(4, 32, 128, device=DEVICE)
    return _training(model, lambda: model(batch).square().mean(), torch.optim.AdamW(model.parameters()))


def llama() -> Step:
    return _generation("llama", 3, hidden_size=128, intermediate_size=256, num_hidden_layers=2, num_attention_heads=4)


def recurrent() -> Step:
    cell = nn.GRUCell(64, 64).to(DEVICE)
    sequence = torch.randn(64, 16, 64, device=DEVICE)

    def step() -> Tensor:
        state = torch.zeros_like(sequence[0])
        for element in sequence:
            state = cell(element, state).tanh()
        return state

    return _inference(step)


def optimizer() -> Step:
    """Adam, one tensor at a time."""
    parameters = [nn.Parameter(torch.randn(1024, device=DEVICE)) for _ in range(48)]
    for parameter in parameters:
        parameter.grad = torch.randn_like(parameter)
    step: Step = torch.optim.Adam(parameters, foreach=False).step
    return step


def convolutions() -> Step:
    blocks = [nn.Sequential(nn.Conv2d(16, 16, 3, padding=1), nn.BatchNorm2d(16), nn.ReLU()) for _ in range(8)]
    model = nn.Sequential(*blocks).to(DEVICE)
    batch = torch.randn(4, 16, 16, 16, device=DEVICE)
    return _training(model, lambda: model(batch).mean(), torch.optim.SGD(model.parameters(), 0.01, momentum=0.9))


def gpt2() -> Step:
    return _generation("gpt2", 3, n_embd=128, n_layer=3, n_head=4)


def solver() -> Step:
    """Conjugate gradients, which reads its residual in each round."""
    matrix = torch.diag(torch.linspace(1, 1000, 256)).to(DEVICE)
    target = torch.randn(256, device=DEVICE)

    def step() -> Tensor:
        solution, residual, direction = torch.zeros_like(target), target, target
        norm = residual @ residual
        for _ in range(24):
            image = matrix @ direction
            length = norm / (direction @ image)
            solution = solution + length * direction
            residual = residual - length * image
            before, norm = norm, residual @ residual
            if norm.item() == 0:
                break
            direction = residual + norm / before * direction
        return solution

    return step


PROGRAMS: dict[str, Callable[[], Step]] = {
    program.__name__: program
    for program in (experts, mlp, transformer, llama, recurrent, optimizer, convolutions, gpt2, solver)
}
