#include "analyzer/analysis/snippet/recipes.hpp"

namespace whywait::analysis {
namespace {

using model::Dialect;
using model::Library;

const char* distributed_recipe(Recipe recipe) {
  switch (recipe) {
    case Recipe::BucketTensors:
      return "# List the tensors of up to 1 MiB, apart for each dtype; larger ones keep their\n"
             "# own call. After the loop, with the same op and group:\n"
             "bucket = torch.cat([each.reshape(-1) for each in tensors])\n"
             "dist.all_reduce(bucket)\n"
             "sums = bucket.split([each.numel() for each in tensors])\n"
             "with torch.no_grad():\n"
             "    torch._foreach_copy_(tensors, [s.view_as(t) for s, t in zip(sums, tensors)])\n"
             "# What the loop did with each sum comes after this.";
    case Recipe::AsyncCollective:
      return "work = dist.all_reduce(tensor, async_op=True)  # your collective and its arguments\n"
             "# If it has async_op=True already, take out the wait() that follows it.";
    case Recipe::AwaitCollective: return "work.wait()";
    case Recipe::NoGradientSync:
      return "# `model` is the DistributedDataParallel, and the forward pass belongs inside.\n"
             "with contextlib.nullcontext() if steps_now else model.no_sync():\n"
             "    model(batch).sum().backward()  # your loss\n"
             "# steps_now: optimizer.step() follows this batch.";
    case Recipe::PrefetchBackward:
      return "# Where FullyShardedDataParallel is made, beside its other arguments:\n"
             "options = dict(backward_prefetch=BackwardPrefetch.BACKWARD_PRE)";
    case Recipe::PrefetchForward:
      return "# Where FullyShardedDataParallel is made, beside its other arguments:\n"
             "options = dict(forward_prefetch=True)";
    case Recipe::PrefetchNextModule:
      return "# For the modules that fully_shard was given, in the order in which they run:\n"
             "for layer, following in zip(layers, layers[1:]):\n"
             "    layer.set_modules_to_forward_prefetch([following])";
    default: return nullptr;
  }
}

const char* nccl_recipe(Recipe recipe) {
  switch (recipe) {
    case Recipe::GroupCalls:
      return "// Put ncclGroupStart() before the loop that makes these calls, and\n"
             "// ncclGroupEnd() after it. What it did with each sum comes after that.";
    case Recipe::CollectiveOnStream: return "// The same calls of NCCL, with `$stream` as their stream.";
    default: return nullptr;
  }
}

const char* stencil_recipe(Recipe recipe) {
  switch (recipe) {
    case Recipe::LaunchInterior:
      return "// Once, before the exchange's first call: the kernel of $other_call, for\n"
             "// the cells that need nothing from it.\n"
             "cudaEventRecord(edge, $stream);\n"
             "cudaStreamWaitEvent(side, edge);\n"
             "kernel<<<grid, block, shared_bytes, side>>>(device);  // interior";
    case Recipe::JoinInterior: return "cudaEventRecord(edge, side);\ncudaStreamWaitEvent($stream, edge);";
    case Recipe::LaunchEdges:
      return "// The same kernel, for the cells that need what has arrived. The rest were\n"
             "// launched before the exchange.\n"
             "kernel<<<grid, block, shared_bytes, $stream>>>(device);  // edges";
    case Recipe::EdgesThenInterior:
      return "// The same kernel twice: for the cells that are sent, and then for the rest.\n"
             "kernel<<<grid, block, shared_bytes, $stream>>>(device);  // edges\n"
             "cudaEventRecord($event, $stream);\n"
             "kernel<<<grid, block, shared_bytes, $stream>>>(device);  // interior";
    default: return nullptr;
  }
}

}  // namespace

const char* communication_recipe(Recipe recipe, Caller caller) {
  if (recipe == Recipe::LeaveSms) {
    return "$# Give communication fewer SMs (for NCCL, NCCL_MAX_CTAS), or size these\n"
           "$# kernels for the SMs that are left (for cuBLAS, cublasSetSmCountTarget).";
  }
  if (recipe == Recipe::SpareFromCopies)
    return "$# Copy less meanwhile, or beside kernels that use less of the GPU's memory.";
  if (caller.dialect == Dialect::PyTorch || caller.dialect == Dialect::Triton) return distributed_recipe(recipe);
  if (is_python(caller.dialect)) return nullptr;
  if (recipe == Recipe::LaunchInterior) return caller.dialect == Dialect::Cuda ? stencil_recipe(recipe) : nullptr;
  if (caller.library == Library::Nccl) return nccl_recipe(recipe);
  return caller.dialect == Dialect::Cuda && caller.library == Library::None ? stencil_recipe(recipe) : nullptr;
}

}  // namespace whywait::analysis
