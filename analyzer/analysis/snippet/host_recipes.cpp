#include "analyzer/analysis/snippet/recipes.hpp"

namespace whywait::analysis {
namespace {

using model::Dialect;

const char* any_host_recipe(Recipe recipe) {
  switch (recipe) {
    case Recipe::RemoveSleep: return "$# No sleep, or sleep just after the GPU has been given its work.";
    case Recipe::LogRarely:
      return "$# The same output, but one time in ten; or gather it, and write it after the loop.";
    case Recipe::SpeedUp:
      return "$# Do less here, do it once before the loop, or do it for the next\n"
             "$# iteration just after the GPU has been given this one's work.";
    default: return nullptr;
  }
}

const char* python_host_recipe(Recipe recipe) {
  switch (recipe) {
    case Recipe::FreezeHeap:
      return "# Once the model and the data are loaded:\n"
             "gc.collect()\n"
             "gc.freeze()  # later collections skip all that is alive now\n"
             "gc.set_threshold(50_000)";
    case Recipe::MoveToProcess:
      return "# In place of the thread that holds the GIL:\n"
             "pool = ProcessPoolExecutor(1, multiprocessing.get_context(\"spawn\"))\n"
             "future = pool.submit(work)";
    case Recipe::NewSaver: return "saver, saving = ThreadPoolExecutor(1), None";
    case Recipe::SaveInBackground:
      return "if saving: saving.result()  # and once more after the loop\n"
             "saving = saver.submit(save, path, copy.deepcopy(state))";
    case Recipe::Workers:
      return "# Where the DataLoader is made, with its other arguments as they are:\n"
             "loader = DataLoader(dataset, num_workers=$number, pin_memory=True)";
    case Recipe::PinBatches:
      return "# Where the DataLoader is made, with its other arguments as they are:\n"
             "loader = DataLoader(dataset, num_workers=num_workers, pin_memory=True)";
    case Recipe::MultiplyWorkers:
      return "# Where the DataLoader is made, with its other arguments as they are:\n"
             "loader = DataLoader(dataset, num_workers=$number * num_workers, pin_memory=True)";
    case Recipe::PrefetchMore: return "# Add prefetch_factor=4, which carries the loop over a slow batch.";
    case Recipe::KeepWorkers:
      return "# Make the DataLoader once, with its other arguments as they are:\n"
             "loader = DataLoader(dataset, num_workers=num_workers, persistent_workers=True)";
    case Recipe::CheaperItems:
      return "# Store the items decoded and resized, transform whole batches on the\n"
             "# GPU, or give the job more CPUs.";
    default: return any_host_recipe(recipe);
  }
}

const char* jax_host_recipe(Recipe recipe) {
  switch (recipe) {
    case Recipe::CompileForAnyShape:
      return "# JAX_LOG_COMPILES=1 says what has changed. Call jax.jit once, outside\n"
             "# the loop, and pad what varies in size to one shape:\n"
             "padded = numpy.pad(values, (0, longest - len(values)))";
    case Recipe::ReadArrayLater:
      return "# Compute the value as before, but keep it without waiting for it.\n"
             "results.append(value)  # no float(), .item(), print or block_until_ready()\n"
             "# After the loop, or now and then: jax.device_get(results)";
    default: return python_host_recipe(recipe);
  }
}

const char* pytorch_host_recipe(Recipe recipe) {
  switch (recipe) {
    case Recipe::SaveInBackground:
      return "if saving: saving.result()  # and once more after the loop\n"
             "parts = filter(torch.is_tensor, torch.utils._pytree.tree_leaves(state))\n"
             "on_host = {id(part): part.detach().to(\"cpu\", copy=True) for part in parts}\n"
             "copied = copy.deepcopy(state, on_host)\n"
             "saving = saver.submit(torch.save, copied, path)";
    case Recipe::CompileForAnyShape:
      return "# TORCH_LOGS=recompiles says what has changed. If it is a number, pass\n"
             "# that as a tensor. If it is a size:\n"
             "step = torch.compile(step, dynamic=True)";
    case Recipe::FusedOptimizer:
      return "# Where the optimizer is made, with your class and its other arguments:\n"
             "optimizer = YourOptimizer(model.parameters(), fused=True)";
    case Recipe::ForeachOptimizer:
      return "# Where the optimizer is made, with your class and its other arguments:\n"
             "optimizer = YourOptimizer(model.parameters(), foreach=True)";
    case Recipe::StaticCacheInGenerate:
      return "# generate() then compiles the decoding step, in its first call.\n"
             "model.generation_config.cache_implementation = \"static\"";
    case Recipe::StaticCache:
      return "# Give every step the same shapes: write keys and values into a cache\n"
             "# of the greatest length, at a position that is a tensor, and mask the rest.\n"
             "step = torch.compile(step, mode=\"reduce-overhead\", fullgraph=True)";
    case Recipe::CompileModel:
      return "# For each model that the loop calls. Go on saving and copying `model`.\n"
             "compiled = torch.compile(model, mode=\"reduce-overhead\")  # call this in the loop";
    case Recipe::CompileWithGraphs:
      return "model = torch.compile(model, mode=\"reduce-overhead\")  # in place of the call that is there";
    case Recipe::FillScalar:
      return "scalar = torch.full((), number, device=\"cuda\")  # for torch.tensor(number)\n"
             "# Make a tensor that never changes once, before the loop.";
    case Recipe::FillElements:
      return "tensor[0].fill_(number)  # for tensor[0] = number\n"
             "tensor.index_fill_(0, indices, number)  # with indices that are on the GPU";
    case Recipe::IndicesOnGpu: return "# Index by a slice, or by a tensor that is put on the GPU before the loop.";
    case Recipe::WhereForMask:
      return "# An index applies to the first dimensions, and torch.where to the last.\n"
             "keep = mask[(...,) + (None,) * (tensor.dim() - mask.dim())].expand_as(tensor)\n"
             "total = torch.where(keep, tensor, 0).sum()  # for tensor[mask].sum()\n"
             "mean = total / keep.sum()  # for tensor[mask].mean()\n"
             "tensor.mul_(torch.where(keep, 2, 1))  # for tensor[mask] *= 2";
    case Recipe::WhereForBranch:
      return "tensor = torch.where(condition, tensor * 2, tensor)  # for `if condition:`\n"
             "# Both sides are computed, so neither may change anything or have a NaN gradient.\n"
             "# For an assert: torch._assert_async(condition)";
    case Recipe::OutputSize: return "repeated = tensor.repeat_interleave(repeats, output_size=size)";
    case Recipe::CountByScatter:
      return "counts = indices.new_zeros(size).index_add_(0, indices, torch.ones_like(indices))";
    case Recipe::UncheckedLinalg:
      return "# The same function with _ex, such as inv_ex, solve_ex or cholesky_ex.\n"
             "inverse, info = torch.linalg.inv_ex(matrix)  # check info later";
    default: return python_host_recipe(recipe);
  }
}

}  // namespace

const char* host_recipe(Recipe recipe, Dialect dialect) {
  if (dialect == Dialect::PyTorch || dialect == Dialect::Triton) return pytorch_host_recipe(recipe);
  if (dialect == Dialect::Jax) return jax_host_recipe(recipe);
  return is_python(dialect) ? python_host_recipe(recipe) : any_host_recipe(recipe);
}

}  // namespace whywait::analysis
