#include "analyzer/analysis/host/activity.hpp"

#include <algorithm>
#include <cctype>
#include <span>

#include "analyzer/model/words.hpp"

namespace whywait::analysis {
namespace {

using model::Frame;
using model::FrameKind;
using model::HostState;

constexpr std::string_view kOptimizerRange = "Optimizer.step#", kLoaderRange = "enumerate(DataLoader)#";

/// Questions about one stack, innermost frame first.
class Frames {
 public:
  Frames(const model::Process& process, Index stack) : process_(process) {
    if (stack < process.stacks.size()) all = process.stacks[stack];
    library = all.first(std::ranges::find_if(all, &Frame::is_users) - all.begin());
  }

  /// From its package on, if it is installed.
  std::string_view file(const Frame& frame) const {
    constexpr std::string_view kInstalled = "-packages/";
    const std::string_view path = process_.strings[frame.file];
    const std::size_t at = path.rfind(kInstalled);
    return at == std::string_view::npos ? path : path.substr(at + kInstalled.size());
  }
  const std::string& name(const Frame& frame) const { return process_.strings[frame.function]; }

  /// The outermost of `frames` that is a library's, with one of `files` in its path and, if given, of those names.
  const Frame* find(std::span<const Frame> frames, std::string_view files, std::string_view names = "") const {
    const auto found = std::find_if(frames.rbegin(), frames.rend(), [&](const Frame& frame) {
      return !frame.is_users && frame.kind == FrameKind::Python && contains_any(file(frame), files) &&
             (names.empty() || is_one_of(own_name(process_, frame), names));
    });
    return found == frames.rend() ? nullptr : &*found;
  }

  /// The outermost frame of any kind with one of `words` in its name.
  const Frame* named(std::string_view words) const {
    const auto found = std::find_if(all.rbegin(), all.rend(), [&](const Frame& frame) {
      return !frame.is_users && contains_any(name(frame), words);
    });
    return found == all.rend() ? nullptr : &*found;
  }

  /// The first of the user's frames from `inner` outwards; `inner` if there is none.
  const Frame* caller_of(const Frame* inner) const {
    const auto outer = all.subspan(inner - all.data());
    const auto found = std::ranges::find_if(outer, &Frame::is_users);
    return found == outer.end() ? inner : &*found;
  }

  std::span<const Frame> all;
  std::span<const Frame> library;  // Those inside the user's innermost.

 private:
  const model::Process& process_;
};

std::optional<Purpose> loader_purpose(const Frames& frames) {
  const Frame* loader = frames.named(kLoaderRange);
  if (loader == nullptr) loader = frames.find(frames.all, "utils/data/dataloader.py");
  if (loader == nullptr) return std::nullopt;
  const auto is = [&](Activity activity) { return Purpose{activity, frames.caller_of(loader)}; };
  if (frames.named("_SingleProcessDataLoaderIter") || frames.find(frames.all, "utils/data/_utils/fetch.py"))
    return is(Activity::Loading);
  if (frames.find(frames.all, "dataloader.py", "_shutdown_workers") ||
      frames.find(frames.all, "multiprocessing/process.py", "start") ||
      frames.named("_MultiProcessingDataLoaderIter.__init__"))
    return is(Activity::StartingWorkers);
  // Taking a batch over is no wait for it. A profile without Python frames cannot tell the two apart.
  const bool only_range = frames.find(frames.all, ".py") == nullptr;
  if (frames.find(frames.all, "reductions.py resource_sharer.py")) return is(Activity::TakingBatch);
  if (only_range || frames.find(frames.all, "dataloader.py", "_try_get_data")) return is(Activity::AwaitingWorkers);
  return is(Activity::Other);
}

const Frame* compiler_frame(const Frames& frames) {
  if (const Frame* dynamo = frames.find(frames.all, "torch/_dynamo/convert_frame.py", "_compile")) return dynamo;
  if (const Frame* range = frames.named("_compile.compile_inner entire_frame_compile")) return range;
  // That file also holds the wrapper through which `reduce-overhead` replays its graphs.
  if (const Frame* inductor = frames.find(frames.all, "torch/_inductor/compile_fx.py",
                                          "compile_fx compile_fx_inner compile_fx_backward bw_compiler"))
    return inductor;
  if (const Frame* xla = frames.find(frames.all, "jax/_src/compiler.py jax/_src/interpreters/mlir.py")) return xla;
  const Frame* miss = frames.find(frames.all, "jax/_src/pjit.py", "cache_miss");
  const bool traces = frames.find(frames.all, "partial_eval.py", "trace_to_jaxpr trace_to_jaxpr_dynamic") ||
                      frames.find(frames.all, "pxla.py", "compile lower_sharding_computation");
  return traces ? miss : nullptr;
}

bool saves(const Frames& frames) {
  return frames.find(frames.library, "torch/serialization.py safetensors/ numpy/lib/ orbax/ distributed/checkpoint/",
                     "save save_file savez savez_compressed") ||
         frames.find(frames.library, ".py", "save_checkpoint _save_checkpoint save_pretrained");
}

bool logs(const Frames& frames) {
  const auto prints = [&](const Frame& frame) { return frames.name(frame) == "<built-in function print>"; };
  // A progress bar's iterator is also outside whatever it iterates over.
  return frames.find(frames.library, "logging/ tensorboard wandb/ mlflow/ loguru/ /loggers/") ||
         frames.find(frames.library, "tqdm/", "update refresh display write set_description set_postfix") ||
         std::ranges::any_of(frames.library, prints);
}

bool uses_jax(const model::Process& process) {
  return std::ranges::any_of(
      process.modules, [](const model::Module& module) { return contains_any(module.path, "/jaxlib/ /jax_plugins/"); });
}

bool reads_array(const Frames& frames) {
  return frames.find(frames.library, "jax/_src/array.py jax/_src/api.py", "_value block_until_ready device_get") !=
         nullptr;
}

/// Some of an array's methods are native, and leave no frame between the user's and the lock.
bool awaits_array(const model::Process& process, const Frames& frames, HostState state) {
  if (state != HostState::Lock) return false;
  const auto python = std::ranges::find(frames.all, FrameKind::Python, &Frame::kind);
  return python != frames.all.end() && (reads_array(frames) || (python->is_users && uses_jax(process)));
}

Activity activity_inside_line(const model::Process& process, Index stack, const Frames& frames, HostState state) {
  if (saves(frames)) return Activity::Saving;
  if (state == HostState::Collecting) return Activity::Collecting;
  if (state == HostState::Gil) return Activity::AwaitingGil;
  if (awaits_array(process, frames, state)) return Activity::AwaitingArray;
  if (logs(frames) || state == HostState::Writing) return Activity::Logging;
  // A library that sleeps is waiting for something, and the user could not take that out.
  if (state == HostState::Sleeping && frames.find(frames.library, ".py") == nullptr) return Activity::Sleeping;
  return optimizer_of(process, stack).empty() ? Activity::Other : Activity::Optimizing;
}

}  // namespace

std::string_view activity_words(Activity activity) {
  constexpr std::array<std::string_view, 13> kWords{"",
                                                    "the DataLoader",
                                                    "the DataLoader's workers",
                                                    "taking batches from the DataLoader's workers",
                                                    "starting the DataLoader's workers",
                                                    "compiling",
                                                    "saving",
                                                    "garbage collection",
                                                    "a fight for the GIL",
                                                    "reading a result",
                                                    "logging",
                                                    "a sleep",
                                                    "the optimizer"};
  return kWords[static_cast<std::size_t>(activity)];
}

std::string_view own_name(const model::Process& process, const Frame& frame) {
  const std::string_view name = process.strings[frame.function];
  return name.substr(name.rfind('.') + 1);
}

Purpose find_purpose(const model::Process& process, Index stack, HostState state) {
  const Frames frames(process, stack);
  if (const std::optional<Purpose> loading = loader_purpose(frames)) return *loading;
  if (const Frame* compiler = compiler_frame(frames)) return {Activity::Compiling, frames.caller_of(compiler)};
  Purpose purpose{activity_inside_line(process, stack, frames, state)};
  // A line that hands the whole loop to a library says nothing about any part of it.
  const bool hands_over = purpose.activity == Activity::Other &&
                          frames.find(frames.library, ".py", "fit train generate _inner_training_loop") != nullptr;
  if (frames.library.size() < frames.all.size() && !hands_over) {
    purpose.frame = &process.sites[stack].user;
  } else if (const Frame* telling = telling_frame(process, stack); telling != nullptr && telling->file != 0) {
    purpose.frame = telling;
  } else if (const auto outermost = std::find_if(frames.all.rbegin(), frames.all.rend(),
                                                 [](const Frame& frame) { return frame.kind == FrameKind::Operator; });
             outermost != frames.all.rend()) {
    purpose.frame = &*outermost;
  }
  return purpose;
}

const Frame* telling_frame(const model::Process& process, Index stack) {
  const Frames frames(process, stack);
  const auto is_plumbing = [&](const Frame& frame) {
    const std::string_view file = frames.file(frame);
    return contains_any(file, "/lib/python3. torchinductor_") ||
           starts_with_any(file, "numpy/ scipy/ PIL/ skimage/ cv2/ torch/ jax/ < contextlib.py");
  };
  const Frame* outermost = nullptr;
  for (const Frame& frame : frames.all) {
    if (frame.is_users) return outermost != nullptr ? outermost : &frame;
    if (frame.kind == FrameKind::Native || frame.function == 0) continue;
    // A decorator's wrapper and a module's dispatch only pass the call on.
    if (contains_any(frames.name(frame), "<locals> enumerate(DataLoader)#") ||
        frames.file(frame).ends_with("nn/modules/module.py"))
      continue;
    if (frame.file != 0 && !is_plumbing(frame)) return &frame;
    outermost = &frame;
  }
  return outermost;
}

std::string optimizer_of(const model::Process& process, Index stack) {
  const Frames frames(process, stack);
  std::string name;
  const auto is_step = [&](const Frame& frame) {
    return contains_any(frames.file(frame), "torch/optim/") && own_name(process, frame) == "step";
  };
  const auto found = std::ranges::find_if(frames.library, is_step);
  const Frame* step = found == frames.library.end() ? nullptr : &*found;
  const Frame* range = frames.named(kOptimizerRange);
  if (step != nullptr) {
    // A closure's forward and backward passes are inside the step too.
    const auto inside = frames.all.first(step - frames.all.data());
    const auto is_closures = [&](const Frame& frame) {
      return frame.kind == FrameKind::Python && frame.file != 0 &&
             (!frames.file(frame).starts_with("torch/") ||
              contains_any(frames.file(frame), "torch/nn/ torch/autograd/"));
    };
    if (std::ranges::any_of(inside, is_closures)) return "";
    name = frames.file(*step).substr(frames.file(*step).rfind('/') + 1);
  } else if (range != nullptr && frames.find(frames.all, ".py") == nullptr) {
    name = frames.name(*range).substr(kOptimizerRange.size());
  }
  name.erase(std::min(name.find('.'), name.size()));
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return name == "lr_scheduler" ? "" : name;
}

ModelPass pass_of(const model::Process& process, Index stack) {
  const Frames frames(process, stack);
  if (frames.named("cudnn_rnn cudnnRNN")) return ModelPass::Recurrent;
  if (frames.find(frames.all, "torch/autograd/", "backward grad _engine_run_backward") ||
      frames.named("torch::autograd::Engine:: autograd::engine::"))
    return ModelPass::Backward;
  const Frame* module = frames.find(frames.all, "torch/nn/modules/module.py torch/_dynamo/eval_frame.py",
                                    "_call_impl compile_wrapper _fn");
  if (module == nullptr) return ModelPass::None;
  const auto outside = frames.all.subspan(module - frames.all.data());
  const auto loop = std::find_if(outside.rbegin(), outside.rend(),
                                 [&](const Frame& frame) { return own_name(process, frame) == "generate"; });
  if (loop != outside.rend())
    return frames.file(*loop).starts_with("transformers/") ? ModelPass::Generating : ModelPass::Decoding;
  // An optimizer's step is wrapped as a compiled function is.
  return frames.find(frames.all, "torch/nn/modules/module.py torch/_inductor/") ? ModelPass::Forward : ModelPass::None;
}

}  // namespace whywait::analysis
