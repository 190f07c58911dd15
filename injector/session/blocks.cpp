#include "injector/session/blocks.hpp"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <stdexcept>
#include <system_error>

#include "injector/cupti/driver.hpp"
#include "injector/events/facts.hpp"
#include "injector/events/thread_log.hpp"
#include "injector/host/clock.hpp"
#include "injector/host/environment.hpp"
#include "injector/memory/earlier.hpp"
#include "injector/memory/ledger.hpp"
#include "injector/mpi/mpi.hpp"
#include "injector/nvtx/injection.hpp"
#include "injector/nvtx/late.hpp"
#include "injector/sampler/sample_log.hpp"
#include "injector/session/endings.hpp"
#include "injector/session/hooks.hpp"
#include "injector/session/session.hpp"
#include "injector/session/window.hpp"
#include "trace/control.hpp"

namespace whywait::injector {
namespace {

constexpr const char* kAfterAnotherProfiler =
    "Another profiler (such as torch.profiler) has used CUPTI in this process, and never gives it back. Restart the "
    "process or the notebook's kernel.";

struct Blocks {
  std::mutex mutex;
  bool attached = false;
  std::atomic<std::uint64_t> owner{0};  // Of the open block.
  int begun = 0;
};

using Refusal = std::runtime_error;

template <typename Work>
std::string answer_python(Work work) {
  try {
    if (is_forked_copy()) throw Refusal("This process was forked from one that has recorded. Spawn it instead.");
    auto& blocks = immortal<Blocks>();
    const std::lock_guard lock(blocks.mutex);
    return trace::kAccepted + work(blocks);
  } catch (const std::system_error& error) {
    return trace::kRefused + std::string("No thread can be started (") + error.what() + "). Raise `ulimit -u`.";
  } catch (const Refusal& refusal) {
    return trace::kRefused + std::string(refusal.what());
  }
}

/// Not settings(), which would keep a mistake that the user can still mend.
trace::Options present_options() {
  const Settings present;
  if (!present.error.empty()) throw Refusal(present.error + ".");
  return present.options;
}

/// torch.profiler leaves CUPTI counting the processor's cycles, and nothing can undo that.
bool cupti_keeps_another_clock() {
  std::uint64_t stamp = 0;
  if (cupti().timestamp(&stamp) != CUPTI_SUCCESS || stamp == 0) return false;
  const auto is_near = [&](clockid_t clock) {
    return std::abs(static_cast<std::int64_t>(stamp - read_clock(clock))) < 10 * kSecond;
  };
  return !is_near(CLOCK_REALTIME) && !is_near(CLOCK_MONOTONIC_RAW);
}

void attach_to_process(Blocks& blocks) {
  const std::string tool = variable(trace::kCudaInjectionVariable);
  if (trace::names_whywait(tool)) {
    throw Refusal(
        "This whole process is being recorded already, by `whywait run` or a preloaded recorder. Run it without that.");
  }
  if (trace::is_another_tool(tool))
    throw Refusal("Another tool is injected (" + tool + "). Run the program without it.");
  const trace::Options options = present_options();
  if (dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) == nullptr)
    throw Refusal(std::string("NVIDIA's driver cannot be loaded (") + dlerror() + ").");
  load_cupti(options.cupti, driver().version);
  if (cupti_keeps_another_clock()) throw Refusal(kAfterAnotherProfiler);
  record_in_blocks();
  earlier::expect_allocations();
  immortal<Session>().attach();
  blocks.attached = true;
  claim_process();
  if (settings().options.stacks) stacks::start();
  keep_hooks_applied();
}

/// What happened after the last trace was sealed.
void forget_leftovers() {
  forget_last_ending();
  forget_past_facts();
  immortal<sampler::SampleLog>().clear();
  stacks::stop_backing_off();
  mpi::take_news();
  ThreadLog::take_dropped();
  ledger::start_again();
}

}  // namespace

std::string attach_for_blocks() {
  return answer_python([](Blocks& blocks) {
    if (!blocks.attached) attach_to_process(blocks);
    return std::string();
  });
}

std::string begin_block(std::uint64_t owner, const std::string& output, const std::string& label) {
  return answer_python([&](Blocks& blocks) {
    Session& session = immortal<Session>();
    if (blocks.owner != 0) throw Refusal("Another block of this process is being recorded, and blocks cannot overlap.");
    if (!blocks.attached || !session.has_cupti()) throw Refusal(kAfterAnotherProfiler);
    if (!session.is_between_blocks()) throw Refusal("The last block's trace is still being written.");
    trace::Options options = present_options();
    options.output = absolute_path(output.empty() ? options.output : output);
    if (!label.empty()) options.label = label;
    forget_leftovers();
    variable(trace::kNvtxInjectionVariable).empty() ? inject_nvtx_late() : announce_nvtx_taken();
    std::string path = session.begin_block(options, blocks.begun + 1);
    ++blocks.begun;
    blocks.owner = owner;
    return path;
  });
}

bool is_block_open(std::uint64_t owner) { return immortal<Blocks>().owner == owner; }

void end_block(std::uint64_t owner) {
  if (!is_recording_process()) return;
  auto& blocks = immortal<Blocks>();
  const std::lock_guard lock(blocks.mutex);
  if (!is_block_open(owner)) return;
  immortal<Session>().end_block();
  blocks.owner = 0;
}

}  // namespace whywait::injector
