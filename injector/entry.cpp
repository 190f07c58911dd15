// The three ways into libwhywait.so: the loader, the CUDA driver and NVTX.

#include <dlfcn.h>

#include "injector/events/facts.hpp"
#include "injector/host/clock.hpp"
#include "injector/host/environment.hpp"
#include "injector/host/log.hpp"
#include "injector/memory/heap.hpp"
#include "injector/memory/pytorch.hpp"
#include "injector/mpi/mpi.hpp"
#include "injector/nvtx/injection.hpp"
#include "injector/nvtx/payloads.hpp"
#include "injector/sampler/sampler.hpp"
#include "injector/sampler/sleeps.hpp"
#include "injector/session/endings.hpp"
#include "injector/session/session.hpp"
#include "injector/session/takeover.hpp"
#include "injector/session/window.hpp"

namespace whywait::injector {
namespace {

__attribute__((constructor)) void on_load() {
  shielded(prepare_environment);
  // Not settings(), which the program may still change before it starts CUDA.
  shielded([] {
    if (const Settings early; early.error.empty() && early.options.buffers && early.options.stacks)
      heap::watch_from_the_start();
  });
}

void watch_allocators() {
  if (!settings().options.buffers) return;
  watch_pytorch_blocks();
  if (settings().options.stacks) heap::watch_new_modules();
}

/// Has its own thread because it waits for any dlopen in progress, which the end of the trace must not do.
void keep_hooks_applied() {
  std::vector<imports::Redirect> redirects;
  for (const auto& group : {watch_exits(), watch_signals(), watch_takeover(), sampler::watch_sleeps()}) {
    redirects.insert(redirects.end(), group.begin(), group.end());
  }
  const auto redirector = std::make_shared<imports::Redirector>(std::move(redirects));
  redirector->apply();
  watch_allocators();
  start_thread("whywait-hooks", [redirector] {
    while (true) {
      nap(100 * kMillisecond);
      if (!immortal<Session>().is_running()) continue;
      redirector->apply();
      mpi::hook_new_modules();
      stacks::look_for_python();
      if (settings().options.host_samples) sampler::look_for_python();
      watch_allocators();
    }
  });
}

void start_recording() {
  if (!settings().error.empty()) return warn("Nothing is recorded: " + settings().error + ".");
  claim_process();
  try {
    if (settings().options.stacks) stacks::start();
    immortal<Session>().start();
    mpi::start([] { return static_cast<std::uint64_t>(now()); });
    keep_hooks_applied();
  } catch (const std::system_error& error) {
    immortal<Window>().close_for_good();
    announce("no_thread",
             std::string("Nothing is recorded: no thread can be started (") + error.what() + "). Raise `ulimit -u`.",
             Effect::Incomplete);
  }
  if (!trace::names_whywait(variable(trace::kNvtxInjectionVariable))) {
    announce("no_nvtx", "NVTX ranges go to another tool and are missing from the trace. Unset NVTX_INJECTION64_PATH.",
             Effect::None);
  }
}

/// Gives the driver's call to the tool that it was meant for.
void start_displaced_tool() {
  const std::string path = displaced_injection();
  void* library = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_NOW);
  if (void* entry = library == nullptr ? nullptr : dlsym(library, "InitializeInjection"))
    reinterpret_cast<int (*)()>(entry)();
}

}  // namespace
}  // namespace whywait::injector

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  using namespace whywait::injector;
  static std::atomic<bool> called{false};
  if (called.exchange(true)) return 1;
  shielded(start_recording);
  shielded(start_displaced_tool);
  return 1;
}

extern "C" __attribute__((visibility("default"))) int InitializeInjectionNvtx2(
    whywait::injector::NvtxTableGetter get_table) {
  return whywait::injector::inject_nvtx(get_table) ? 1 : 0;
}

extern "C" __attribute__((visibility("default"))) int InitializeInjectionNvtxExtension(void* module) {
  whywait::injector::inject_nvtx_extension(module);
  return 1;
}
