"""Checks on the CPU that PyTorch snippets give the results of the code that they replace."""

import copy
import importlib.util
import io
import sys
import unittest
from types import SimpleNamespace

import snippets

# ctest reports 77 as skipped.
if not importlib.util.find_spec("torch"):
    sys.exit(77)

import numpy
import torch


def run(words, **names):
    (code,) = {piece["code"] for piece in snippets.pieces("pytorch") if words in piece["code"]}
    names |= {"torch": torch, "copy": copy}
    exec(code, names)
    return SimpleNamespace(**names)


class Rewrites(unittest.TestCase):
    def test_a_mask_may_have_fewer_dimensions_than_its_tensor(self):
        for shape, masked in [((3, 3), 1), ((4, 1), 1), ((4, 8), 1), ((4, 8), 2), ((2, 3, 3), 2)]:
            with self.subTest(shape=shape, masked=masked):
                tensor = torch.arange(1.0, 1 + numpy.prod(shape)).reshape(shape)
                mask = torch.arange(numpy.prod(shape[:masked])).reshape(shape[:masked]) % 3 == 0
                changed = tensor.clone()
                after = run("tensor[mask]", tensor=changed, mask=mask)
                self.assertEqual((after.total, after.mean), (tensor[mask].sum(), tensor[mask].mean()))
                tensor[mask] *= 2
                self.assertTrue(torch.equal(changed, tensor))

    def test_a_checkpoint_keeps_the_values_that_it_was_given(self):
        model = torch.nn.BatchNorm1d(2)
        state = {"module": model, "weights": model.state_dict(), "array": numpy.ones(2)}
        saver = SimpleNamespace(submit=lambda save, copied, path: copied)
        saved = run("torch.save", state=state, saver=saver, saving=None, path=io.BytesIO()).saving
        model.weight.data.zero_()
        state["array"] *= 0
        for values in saved["module"].weight, saved["weights"]["weight"], saved["array"]:
            self.assertEqual(values.tolist(), [1, 1])
        self.assertEqual(saved["weights"]._metadata, state["weights"]._metadata)

    def test_a_compiled_model_can_still_be_copied_and_saved(self):
        model = torch.nn.Linear(2, 1, bias=False)
        self.assertIs(run("call this in the loop", model=model).compiled.weight, model.weight)
        other = copy.deepcopy(model)
        other.weight.data.zero_()
        self.assertEqual(other(torch.ones(2)).item(), 0)
        torch.save(model, io.BytesIO())


if __name__ == "__main__":
    unittest.main()
