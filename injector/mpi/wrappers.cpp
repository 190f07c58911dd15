#include "injector/mpi/wrappers.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <utility>

namespace whywait::mpi {
namespace {

static_assert(std::is_sorted(kFunctions.begin(), kFunctions.end(), std::less<std::string_view>{}));

constexpr std::size_t kProfilingForm = 1;
constexpr std::size_t kLargeCountForm = 2;
constexpr std::size_t kMaxQueuedCalls = 1 << 19;

// Handles are pointers in Open MPI and integers in MPICH, but every argument takes one register or stack word in both.
// So one signature serves all: that of the longest, MPI_Sendrecv. Spare words are passed on and never looked at.
using Word = std::uintptr_t;
using Arguments = std::array<Word, 12>;
using Function = int (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

struct Queue {
  std::mutex mutex;
  News news;
};

std::array<std::atomic<std::uintptr_t>, kSymbols> targets{};
std::atomic<Clock> call_clock{nullptr};

/// Never destroyed, as the host may call MPI from its own destructors.
Queue& queue() {
  static auto* const instance = new Queue;
  return *instance;
}

__attribute__((noinline)) void record(Call call) noexcept {
  thread_local std::uint32_t thread = 0;
  if (thread == 0) thread = static_cast<std::uint32_t>(syscall(SYS_gettid));
  call.thread = thread;
  auto& [mutex, news] = queue();
  const std::lock_guard lock(mutex);
  try {
    if (news.calls.size() < kMaxQueuedCalls) return news.calls.push_back(call);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): counted below.
  }
  ++news.dropped;
}

/// An MPI error handler may throw or longjmp through this, and the host's unwinder must not meet clean-ups of ours.
/// So the call in progress is marked by its frame, which a later call at that depth or above shows to be gone.
__attribute__((noinline)) int timed_call(std::size_t symbol, const Arguments& a) {
  thread_local std::uintptr_t outer_frame = 0;
  const auto target = reinterpret_cast<Function>(targets[symbol].load(std::memory_order_acquire));
  const auto pass_on = [&] { return target(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11]); };
  const auto frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  const Clock now = call_clock.load(std::memory_order_acquire);
  if (now == nullptr || frame < outer_frame) return pass_on();

  outer_frame = frame;
  Call call{.name = kFunctions[symbol / kSymbolsPerFunction], .stack = stacks::capture()};
  call.start = now();
  const int result = pass_on();
  call.end = now();
  if (timing_calls()) record(call);
  outer_frame = 0;
  return result;
}

template <std::size_t kSymbol>
__attribute__((no_sanitize("address", "thread", "undefined"))) int wrapper(Word a, Word b, Word c, Word d, Word e,
                                                                           Word f, Word g, Word h, Word i, Word j,
                                                                           Word k, Word l) {
  return timed_call(kSymbol, {a, b, c, d, e, f, g, h, i, j, k, l});
}

template <std::size_t... kSymbol>
constexpr std::array<Function, kSymbols> all_wrappers(std::index_sequence<kSymbol...>) {
  return {wrapper<kSymbol>...};
}

}  // namespace

std::string symbol_name(std::size_t symbol) {
  std::string name = (symbol & kProfilingForm) != 0 ? "P" : "";
  name += kFunctions[symbol / kSymbolsPerFunction];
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
  const auto* found = std::lower_bound(kFunctions.begin(), kFunctions.end(), name, std::less<std::string_view>{});
  if (found == kFunctions.end() || *found != name) return std::nullopt;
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
  return std::exchange(queue().news, {});
}

}  // namespace whywait::mpi
