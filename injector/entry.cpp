// The ways into libwhywait.so: the loader, the CUDA driver, NVTX and the Python package.

#include <dlfcn.h>

#include <cstring>

#include "injector/events/facts.hpp"
#include "injector/host/environment.hpp"
#include "injector/host/log.hpp"
#include "injector/memory/earlier.hpp"
#include "injector/memory/heap.hpp"
#include "injector/nvtx/injection.hpp"
#include "injector/nvtx/payloads.hpp"
#include "injector/session/blocks.hpp"
#include "injector/session/hooks.hpp"
#include "injector/session/session.hpp"
#include "injector/session/window.hpp"
#include "injector/stacks/stacks.hpp"

namespace whywait::injector {
namespace {

__attribute__((constructor)) void on_load() {
  bool for_blocks = false;
  shielded([&] { for_blocks = is_loaded_by_python(); });
  if (for_blocks) return;
  shielded(prepare_environment);
  // Not settings(), which the program may still change before it starts CUDA.
  shielded([] {
    if (const Settings early; early.error.empty() && early.options.buffers && early.options.stacks)
      heap::watch_from_the_start();
  });
}

void start_recording() {
  if (!settings().error.empty()) return warn("Nothing is recorded: " + settings().error + ".");
  claim_process();
  try {
    if (settings().options.stacks) stacks::start();
    immortal<Session>().start();
    keep_hooks_applied();
  } catch (const std::system_error& error) {
    immortal<Window>().close_for_good();
    announce("no_thread",
             std::string("Nothing is recorded: no thread can be started (") + error.what() + "). Raise `ulimit -u`.",
             Effect::Incomplete);
  }
  if (!trace::names_whywait(variable(trace::kNvtxInjectionVariable))) announce_nvtx_taken();
}

/// Gives the driver's call to the tool that it was meant for.
void start_displaced_tool() {
  const std::string path = displaced_injection();
  void* library = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_NOW);
  if (void* entry = library == nullptr ? nullptr : dlsym(library, "InitializeInjection"))
    reinterpret_cast<int (*)()>(entry)();
}

/// The caller frees the text. Null if there is no memory for it.
template <typename Work>
char* reply_of(Work work) {
  char* reply = nullptr;
  shielded([&] { reply = strdup(work().c_str()); });
  return reply;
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

extern "C" __attribute__((visibility("default"))) char* whywait_attach() {
  return whywait::injector::reply_of(whywait::injector::attach_for_blocks);
}

extern "C" __attribute__((visibility("default"))) void whywait_note_tensor(std::uint64_t address, std::uint64_t bytes) {
  using namespace whywait::injector;
  if (settings().options.buffers) shielded([&] { earlier::adopt_block(address, bytes); });
}

extern "C" __attribute__((visibility("default"))) char* whywait_begin(std::uint64_t owner, const char* output,
                                                                      const char* label) {
  return whywait::injector::reply_of([&] { return whywait::injector::begin_block(owner, output, label); });
}

extern "C" __attribute__((visibility("default"))) bool whywait_is_open(std::uint64_t owner) {
  return whywait::injector::is_block_open(owner);
}

// Python calls this as `__exit__`, so that no KeyboardInterrupt can come first. Hence the exception's three parts.
extern "C" __attribute__((visibility("default"))) void whywait_end(std::uint64_t owner, void*, void*, void*) {
  whywait::injector::shielded([&] { whywait::injector::end_block(owner); });
}
