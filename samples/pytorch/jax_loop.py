"""`float(loss)` waits for each batch, outside CUDA, so the host prepares the next while the GPU idles. The fix is to
read the losses when the step ends. With the option `shapes` each step's batches have a new length, which `jax.jit`
compiles again for, and the fix is to pad them."""

import math
import os
import sys

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax
import jax.numpy as jnp
import numpy as np
from common import WIDTH, Run, batch_weight

BATCHES = 4
PASSES = 32
LONGEST = 256


@jax.jit  # type: ignore[untyped-decorator]
def forward(matrix: jax.Array, weight: float) -> jax.Array:
    rows = matrix
    for _ in range(PASSES):
        rows = rows @ matrix
    return weight * rows.mean()


@jax.jit  # type: ignore[untyped-decorator]
def add_up(values: np.ndarray) -> jax.Array:
    return jnp.sum(values)


matrix = jnp.full((WIDTH, WIDTH), 1 / WIDTH)
forward(matrix, 1.0).block_until_ready()
run = Run("shapes")
new_shapes = "shapes" in sys.argv

for step in run.steps():
    losses = []
    for index in range(BATCHES):
        loss = forward(matrix, batch_weight(index))
        losses.append(loss if run.fixed or new_shapes else float(loss))  # SLOW: reads
    total = sum(jax.device_get(losses))
    if new_shapes:
        values = np.ones(1 + step % LONGEST, np.float32)
        padded = np.pad(values, (0, LONGEST - len(values))) if run.fixed else values
        total *= float(add_up(padded)) / len(values)  # SLOW: compiles again

run.finish(math.isclose(total, sum(map(batch_weight, range(BATCHES))) / WIDTH, rel_tol=1e-2))
