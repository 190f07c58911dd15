#pragma once

#include "analyzer/analysis/result/cause.hpp"

/// What a stack of host code is for, told from the names of the libraries in it.
namespace whywait::analysis {

enum class Activity : std::uint8_t {
  Other,
  Loading,  // A DataLoader prepares a batch itself.
  AwaitingWorkers,
  TakingBatch,  // From a worker, which with pin_memory another thread does.
  StartingWorkers,
  Compiling,
  Saving,
  Collecting,
  AwaitingGil,
  AwaitingArray,  // JAX waits for the GPU outside CUDA.
  Logging,
  Sleeping,
  Optimizing,
};

/// Words that complete "the host was busy with ..."; empty for Other.
std::string_view activity_words(Activity activity);

struct Purpose {
  Activity activity = Activity::Other;
  /// The user's line that is to change. Without one, the library's function or the profiler's range that names it.
  const model::Frame* frame = nullptr;
};

/// `stack` may be none.
Purpose find_purpose(const model::Process& process, Index stack, model::HostState state);

/// The innermost function that says what is done, and not just how: a transform, and not NumPy. Null if there is none.
const model::Frame* telling_frame(const model::Process& process, Index stack);

/// The name of the PyTorch optimizer that is taking a step, in lower case; empty if there is none.
std::string optimizer_of(const model::Process& process, Index stack);

/// A pass through a PyTorch model, or through one of cuDNN's recurrent layers, which its compiler leaves alone. The
/// last two are forward passes for one token: in Transformers' loop, and in another.
enum class ModelPass : std::uint8_t { None, Recurrent, Forward, Backward, Generating, Decoding };
constexpr bool is_decoding(ModelPass pass) { return pass >= ModelPass::Generating; }
ModelPass pass_of(const model::Process& process, Index stack);

/// A function's name without its class.
std::string_view own_name(const model::Process& process, const model::Frame& frame);

}  // namespace whywait::analysis
