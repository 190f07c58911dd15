#include "injector/mpi/wrappers.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>

#include "injector/mpi/messages.hpp"

namespace whywait::mpi {
namespace {

constexpr std::size_t kProfilingForm = 1;
constexpr std::size_t kLargeCountForm = 2;
constexpr std::size_t kMaxQueuedCalls = 1 << 19;

/// Tests this close together are kept as one, or a loop on MPI_Test would fill the trace. No launch fits between them.
constexpr std::uint64_t kTightLoopNs = 2'000;

/// One signature serves every function: that of the longest.
using Target = int (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

struct Queue {
  std::mutex mutex;
  News news;
  std::map<std::uint32_t, Call> open_runs;  // By thread: the part of its failed tests that has not been taken.
};

std::array<std::atomic<std::uintptr_t>, kSymbols> targets{};
std::atomic<Clock> call_clock{nullptr};

/// Never destroyed, as the host may call MPI from its own destructors.
Queue& queue() {
  static auto* const instance = new Queue;
  return *instance;
}

thread_local Call failed_tests;  // The latest run of them. No name if another call has followed.

void add_to(News& news, const Call& call, const std::vector<Message>& messages) {
  if (std::max(news.calls.size(), news.messages.size()) >= kMaxQueuedCalls) return void(++news.dropped);
  news.calls.push_back(call);
  news.messages.insert(news.messages.end(), messages.begin(), messages.end());
}

/// A thread may poll for ever, so its run is kept where take_news() finds it. What is left of a run that was taken
/// starts where that ended.
void follow_failed_tests(Call& call) {
  auto& [mutex, news, open_runs] = queue();
  const std::lock_guard lock(mutex);
  Call& open = open_runs[call.thread];
  const bool goes_on = failed_tests.name != nullptr && failed_tests.start == call.start;
  if (goes_on && open.name == nullptr) call.start = failed_tests.end;
  if (!goes_on && open.name != nullptr) add_to(news, open, {});
  open = failed_tests = call.not_ready ? call : Call{};
}

/// `handles` is null if the call failed.
__attribute__((noinline)) void record(std::size_t symbol, const Arguments& arguments, const Handles* handles,
                                      Call call) noexcept {
  thread_local std::uint32_t thread = 0;
  if (thread == 0) thread = static_cast<std::uint32_t>(syscall(SYS_gettid));
  call.thread = thread;
  const Function& function = kFunctions[symbol / kSymbolsPerFunction];
  call.not_ready =
      handles != nullptr && function.found != kAbsent && *reinterpret_cast<const int*>(arguments[function.found]) == 0;
  const int hosts_errno = errno;
  try {
    if (failed_tests.name != nullptr || call.not_ready) follow_failed_tests(call);
    if (!call.not_ready) {
      std::vector<Message> done;
      if (handles != nullptr)
        follow_messages(function, (symbol & kLargeCountForm) != 0, arguments, *handles, call, done);
      const std::lock_guard lock(queue().mutex);
      add_to(queue().news, call, done);
    }
  } catch (const std::bad_alloc&) {
    const std::lock_guard lock(queue().mutex);
    ++queue().news.dropped;
  }
  errno = hosts_errno;
}

/// An MPI error handler may throw or longjmp through this, and the host's unwinder must not meet clean-ups of ours.
/// So the call in progress is marked by its frame, which a later call at that depth or above shows to be gone.
__attribute__((noinline)) int timed_call(std::size_t symbol, const Arguments& a) {
  thread_local std::uintptr_t outer_frame = 0;
  const auto target = reinterpret_cast<Target>(targets[symbol].load(std::memory_order_acquire));
  const auto pass_on = [&] {
    return target(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12]);
  };
  const auto frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  const Clock now = call_clock.load(std::memory_order_acquire);
  if (now == nullptr || frame < outer_frame) return pass_on();

  outer_frame = frame;
  const Function& function = kFunctions[symbol / kSymbolsPerFunction];
  Call call = failed_tests;
  if (call.name != function.name || now() - call.end > kTightLoopNs) {
    call = {.name = function.name, .stack = stacks::capture()};
    call.start = now();
  }
  Handles handles;
  note_handles(function, a, handles);
  const int result = pass_on();
  call.end = now();
  if (timing_calls()) record(symbol, a, result == 0 ? &handles : nullptr, call);
  if (handles.many != nullptr) std::free(handles.many);
  outer_frame = 0;
  return result;
}

template <std::size_t kSymbol>
__attribute__((no_sanitize("address", "thread", "undefined"))) int wrapper(Word a, Word b, Word c, Word d, Word e,
                                                                           Word f, Word g, Word h, Word i, Word j,
                                                                           Word k, Word l, Word m) {
  return timed_call(kSymbol, {a, b, c, d, e, f, g, h, i, j, k, l, m});
}

template <std::size_t... kSymbol>
constexpr std::array<Target, kSymbols> all_wrappers(std::index_sequence<kSymbol...>) {
  return {wrapper<kSymbol>...};
}

}  // namespace

std::string symbol_name(std::size_t symbol) {
  std::string name = (symbol & kProfilingForm) != 0 ? "P" : "";
  name += kFunctions[symbol / kSymbolsPerFunction].name;
  if ((symbol & kLargeCountForm) != 0) name += "_c";
  return name;
}

std::optional<std::size_t> symbol_named(std::string_view name) {
  std::size_t form = 0;
  if (name.starts_with('P')) {
    form |= kProfilingForm;
    name.remove_prefix(1);
  }
  if (!name.starts_with("MPI_")) return std::nullopt;
  if (name.ends_with("_c")) {
    form |= kLargeCountForm;
    name.remove_suffix(2);
  }
  const auto* found = std::ranges::find(kFunctions, name, &Function::name);
  if (found == kFunctions.end()) return std::nullopt;
  return kSymbolsPerFunction * (found - kFunctions.begin()) + form;
}

std::uintptr_t wrapper_of(std::size_t symbol) {
  static constexpr auto kWrappers = all_wrappers(std::make_index_sequence<kSymbols>{});
  return reinterpret_cast<std::uintptr_t>(kWrappers[symbol]);
}

std::atomic<std::uintptr_t>& target_of(std::size_t symbol) { return targets[symbol]; }

void time_calls_with(Clock now) {
  if (now != nullptr) queue();
  call_clock.store(now, std::memory_order_release);
}

bool timing_calls() { return call_clock.load(std::memory_order_acquire) != nullptr; }

News take_news() {
  if (!timing_calls()) return {};
  const std::lock_guard lock(queue().mutex);
  for (const auto& [thread, run] : std::exchange(queue().open_runs, {})) {
    if (run.name != nullptr) add_to(queue().news, run, {});
  }
  return std::exchange(queue().news, {});
}

}  // namespace whywait::mpi
