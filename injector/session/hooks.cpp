#include "injector/session/hooks.hpp"

#include <memory>

#include "injector/host/clock.hpp"
#include "injector/host/environment.hpp"
#include "injector/host/guest.hpp"
#include "injector/memory/heap.hpp"
#include "injector/memory/pytorch.hpp"
#include "injector/mpi/mpi.hpp"
#include "injector/sampler/sampler.hpp"
#include "injector/sampler/sleeps.hpp"
#include "injector/session/endings.hpp"
#include "injector/session/session.hpp"
#include "injector/session/takeover.hpp"

namespace whywait::injector {
namespace {

void watch_allocators() {
  if (!settings().options.buffers) return;
  watch_pytorch_blocks();
  if (settings().options.stacks) heap::watch_new_modules();
}

}  // namespace

// Has its own thread because it waits for any dlopen in progress, which the end of the trace must not do.
void keep_hooks_applied() {
  std::vector<imports::Redirect> redirects;
  for (const auto& group : {watch_exits(), watch_signals(), watch_takeover(), sampler::watch_sleeps()}) {
    redirects.insert(redirects.end(), group.begin(), group.end());
  }
  const auto redirector = std::make_shared<imports::Redirector>(std::move(redirects));
  redirector->apply();
  mpi::start([] { return static_cast<std::uint64_t>(now()); });
  watch_allocators();
  start_thread("whywait-hooks", [redirector] {
    while (true) {
      nap(100 * kMillisecond);
      if (const Session& session = immortal<Session>(); !session.is_running() && !session.is_between_blocks()) continue;
      redirector->apply();
      mpi::hook_new_modules();
      stacks::look_for_python();
      if (settings().options.host_samples) sampler::look_for_python();
      watch_allocators();
    }
  });
}

}  // namespace whywait::injector
