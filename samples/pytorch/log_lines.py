"""Each step logs a line for every class, while the GPU idles. The fix is to log one step in ten."""

import logging
import tempfile

from common import Model, Run, host_matrix

PASSES = 12
CLASSES = 250
PERIOD = 10

run = Run(uneven=True)
model = Model()
host_batch = host_matrix()
batch = host_batch.cuda()

with tempfile.NamedTemporaryFile() as log:
    logging.basicConfig(filename=log.name, level=logging.INFO, format="%(asctime)s %(funcName)s %(message)s")
    for step in run.steps():
        output = model.repeat(batch, PASSES)
        scores = output[-1, :CLASSES].tolist()
        if not run.fixed or step % PERIOD == 0:
            for number, score in enumerate(scores):
                logging.info("step %d, class %d: %.4f", step, number, score)  # SLOW: logs

run.finish(model.is_correct(host_batch, output))
