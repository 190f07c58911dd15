#include "analyzer/analysis/snippet/recipes.hpp"

namespace whywait::analysis {
namespace {

using model::Dialect;
using model::Library;

const char* environment_recipe(Recipe recipe, Dialect dialect) {
  switch (recipe) {
    case Recipe::Connections: return "export CUDA_DEVICE_MAX_CONNECTIONS=$number";
    case Recipe::CopyConnections: return "export CUDA_DEVICE_MAX_COPY_CONNECTIONS=$number";
    case Recipe::AsynchronousLaunches: return "unset CUDA_LAUNCH_BLOCKING";
    case Recipe::EagerLoading: return "export CUDA_MODULE_LOADING=EAGER";
    default: return dialect == Dialect::PyTorch ? "export PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True" : nullptr;
  }
}

/// XLA owns the streams, events and memory.
const char* jax_recipe(Recipe recipe) {
  return recipe == Recipe::LoadEarly ? "compiled = jax.jit(function).lower(example).compile()  # for each shape"
                                     : nullptr;
}

/// Triton launches on PyTorch's current stream.
const char* triton_recipe(Recipe recipe) {
  switch (recipe) {
    case Recipe::IssueKernel: return "with torch.cuda.stream($stream):\n    kernel[grid](tensor)";
    case Recipe::LoadEarly: return "kernel[grid](torch.empty_like(tensor))  # on scratch, for each configuration";
    default: return pytorch_recipe(recipe);
  }
}

const char* dialect_recipe(Recipe recipe, Dialect dialect) {
  switch (dialect) {
    case Dialect::Cuda: return runtime_recipe(recipe);
    case Dialect::Driver: return driver_recipe(recipe);
    case Dialect::PyTorch: return pytorch_recipe(recipe);
    case Dialect::CuPy: return cupy_recipe(recipe);
    case Dialect::Jax: return jax_recipe(recipe);
    case Dialect::Numba: return numba_recipe(recipe);
    case Dialect::Triton: return triton_recipe(recipe);
    case Dialect::OtherPython: break;
  }
  return nullptr;
}

bool names_a_stream(Recipe recipe) { return recipe >= Recipe::IssueKernel && recipe <= Recipe::IssueSync; }

const char* cublas_switch(Recipe recipe) {
  if (names_a_stream(recipe)) return "cublasSetStream(handle, $stream);  // then the same call";
  switch (recipe) {
    case Recipe::EveryNth: return remark_recipe(recipe);
    case Recipe::ResultSlots: return "float* results;\ncudaMallocHost((void**)&results, count * sizeof(float));";
    case Recipe::UnblockDownload:
      return "cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);\n"
             "// The same call, with results + slot for its result, and then:\n"
             "cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST);\n"
             "// Read the results after the iteration's last wait.";
    default: return nullptr;
  }
}

const char* thrust_switch(Recipe recipe) {
  if (names_a_stream(recipe)) return "{ auto policy = thrust::cuda::par.on($stream); }  // for the same call";
  switch (recipe) {
    case Recipe::EveryNth: return remark_recipe(recipe);
    case Recipe::RemoveSync: return "{ auto policy = thrust::cuda::par_nosync.on($stream); }  // for the same call";
    case Recipe::AllocateDevice:
    case Recipe::KeepPool:
      return "// One pool for each stream; a device_vector is itself made here instead.\n"
             "// Include allocator.h, device_memory_resource.h, disjoint_pool.h and new.h of thrust/mr.\n"
             "thrust::device_memory_resource upstream;\n"
             "thrust::mr::new_delete_resource books;\n"
             "thrust::mr::disjoint_unsynchronized_pool_resource pool(&upstream, &books);\n"
             "thrust::mr::allocator<char, decltype(pool)> scratch(&pool);\n"
             "auto policy = thrust::cuda::par(scratch).on(stream);  // par_nosync, if that is in use";
    case Recipe::RemoveAllocation:
    case Recipe::RemoveFree: return "// the same call, with `policy`";
    default: return nullptr;
  }
}

const char* process_group_switch(Recipe recipe, Dialect dialect) {
  if (recipe != Recipe::RaisePriority || dialect != Dialect::PyTorch) return nullptr;
  return "options = torch.distributed.ProcessGroupNCCL.Options()\n"
         "options.is_high_priority_stream = True\n"
         "torch.distributed.init_process_group(\"nccl\", pg_options=options)";
}

}  // namespace

const char* remark_recipe(Recipe recipe) {
  switch (recipe) {
    case Recipe::SetPerStream: return "$# Each stream that does this needs a set of its own.";
    case Recipe::GraphBranch: return "$# `forked` once at its start, and the rest at each copy:";
    case Recipe::GraphJoin: return "$# `joined` once at its end:";
    case Recipe::WithSecondBuffer: return "$# The same copy, with $buffer as its side on the GPU.";
    case Recipe::NamesPerGraph: return "$# Each graph needs names of its own.";
    case Recipe::RoundsInGraph: return "$# The graph holds $number iterations. Issue any that are left over as now.";
    case Recipe::ForTheirLoop: return "$# In place of the whole loop that makes these launches.";
    case Recipe::RemoveEventSync:
      return "$# Nothing. If the event's time is read, read it after the iteration's last wait.";
    case Recipe::KeepWaitForTransfer:
      return "$# Except next to communication, a callback or a use of its result: there it stays.";
    case Recipe::KeepWait: return "$# Keep the call where an iteration reaches it for the last time.";
    case Recipe::RemoveSync:
    case Recipe::RemoveWait: return "$# nothing";
    case Recipe::DeferRead:
      return "$# Nothing. Give each download a pinned place of its own, and read them\n"
             "$# all after the iteration's last wait.";
    case Recipe::BeforeTheirLoop: return "$# The next lines come before the loop that makes these launches.";
    case Recipe::AfterTheirLoop: return "$# The next lines come after the loop that makes these launches.";
    case Recipe::BeforeFirstLaunch: return "$# Only before its first launch since the host has touched the data.";
    case Recipe::IntoChunks: return "$# The copy or launch moves into the loop over the chunks.";
    case Recipe::ResultOfRoundBefore:
      return "$# The host now uses the result of the round before, if there was one.\n"
             "$# After the loop it waits for the device, and uses the last.";
    case Recipe::UploadIfChanged:
      return "$# The same call, but only the first time for each buffer, and when the\n"
             "$# host has changed the data. Otherwise the GPU still has it.";
    case Recipe::DownloadIfNeeded:
      return "$# The download, but only the last time and when the host reads the data;\n"
             "$# then just the part that it reads.";
    case Recipe::OnlyLastSync:
      return "$# Nothing: wait once, after the loop. If the host reads a clock or\n"
             "$# an event's time here, time the loop as a whole.";
    case Recipe::EveryNth:
      return "$# The same call, and all that the host does with its result, only if\n"
             "$# (iteration + 1) % $number == 0, or if the loop is about to end anyway.";
    case Recipe::EveryNthAhead:
      return "$# The same call, only if (iteration + 2) % $number == 0: the next one tests it.";
    case Recipe::MoveLater:
      return "$# Move this call, and what follows it in its stream, to just after\n"
             "$# $other_call and any lines that are added there.";
    default: return nullptr;
  }
}

const char* recipe_text(Recipe recipe, Caller caller) {
  if (recipe < Recipe::NewStream) return environment_recipe(recipe, caller.dialect);
  if (recipe >= Recipe::Workers) return host_recipe(recipe, caller.dialect);
  if (recipe >= Recipe::BucketTensors) return communication_recipe(recipe, caller);
  const bool rewrites_call = recipe >= Recipe::IssueKernel;
  const char* own = dialect_recipe(recipe, caller.dialect);
  switch (caller.library) {
    case Library::None: return own;
    // These run on the user's stream, so the user can put anything beside them.
    case Library::Cublas: return rewrites_call ? cublas_switch(recipe) : own;
    case Library::Thrust: return rewrites_call ? thrust_switch(recipe) : own;
    case Library::Math:
    case Library::Nccl: return rewrites_call ? nullptr : own;
    case Library::SizedByData: return recipe == Recipe::IssueKernel || !rewrites_call ? own : nullptr;
    case Library::ProcessGroup: return process_group_switch(recipe, caller.dialect);
    case Library::Mpi:
    case Library::Other: break;
  }
  return nullptr;
}

}  // namespace whywait::analysis
