#include "injector/stacks/stacks.hpp"

#include <pthread.h>

#include <atomic>
#include <cerrno>
#include <utility>

#include "injector/stacks/back_off.hpp"
#include "injector/stacks/python.hpp"
#include "injector/stacks/registry.hpp"

namespace whywait::stacks {
namespace {

/// Never destroyed: the host's destructors and threads make CUDA calls until the very end.
struct Shared {
  pthread_key_t thread_key{};
  std::atomic<const Python*> python{nullptr};
  std::atomic<bool> has_seen_python{false};  // Perhaps one that cannot be read.
  std::atomic<std::uint32_t> trace{0};
  Registry registry;

  void look_for_python() {
    if (has_seen_python) return;
    std::string warning;
    python = Python::find(warning).release();
    has_seen_python = python != nullptr || !warning.empty();
    if (!warning.empty()) registry.warn(std::move(warning));
  }
};
std::atomic<Shared*> shared_state{nullptr};

/// One thread's launches of one kernel on one stream.
struct Launches {
  StackId stack = kNoStack;
  bool varied = false;
  BackOff<32, 256> samples;
  BackOff<1024, 128> unwindings;
};

/// What one thread remembers, so that a stack it has had before takes no lock, allocation or unwinding.
class ThreadStacks {
 public:
  explicit ThreadStacks(Shared& shared) : shared_(shared), generation_(shared.registry.generation()) {}

  StackId capture(const void* base) {
    const StackId id = recall(base);
    return id != kNoStack ? id : learn(base);
  }

  /// Every launch is recognised, so that no change of site goes unseen. What backs off is recording the same stack
  /// again, and unwinding for a kernel whose stacks keep being new.
  StackId sample(const void* base, std::uint64_t kernel_and_stream) {
    const std::uint32_t trace = shared_.trace.load(std::memory_order_relaxed);
    if (std::exchange(trace_, trace) != trace || launches_.size() > kMaxEntries) launches_.clear();
    Launches& launches = launches_[kernel_and_stream];
    StackId id = recall(base);
    if (id == kNoStack && launches.unwindings.due()) id = learn(base);
    if (launches.stack == kNoStack) launches.stack = id;
    launches.varied = launches.varied || id != launches.stack;
    return launches.varied || launches.samples.due() ? id : kNoStack;
  }

 private:
  static constexpr std::size_t kMaxFrames = 1 << 19;
  static constexpr std::size_t kMaxEntries = 1 << 16;

  std::uint64_t python_fingerprint() const {
    const Python* python = shared_.python.load(std::memory_order_acquire);
    return python != nullptr ? python->fingerprint() : 0;
  }

  StackId recall(const void* base) {
    const KnownStacks::Known* native = native_.recognise(base);
    if (native == nullptr || generation_ != shared_.registry.generation()) return kNoStack;
    const std::uint64_t python = python_fingerprint();
    if (python == 0) return native->id;
    const StackId* id = with_python_.find(mix(python, native->first));
    return id != nullptr ? *id : kNoStack;
  }

  StackId learn(const void* base) {
    const int saved_errno = errno;
    const std::uint64_t generation = shared_.registry.generation();
    if (generation_ != generation || native_.frames() > kMaxFrames || with_python_.size() > kMaxEntries) {
      native_.clear();
      with_python_.clear();
      generation_ = generation;
    }
    Unwound unwound;
    KnownStacks::Known* native = native_.recognise(base);
    if (native == nullptr) {
      // Beyond the interpreter, native frames say nothing that the Python frames do not.
      const Python* interpreter = shared_.python;
      unwound = unwind(base, interpreter != nullptr ? interpreter->evaluator() : 0);
      native = native_.add(base, unwound);
    }
    const std::uint64_t python = python_fingerprint();
    const StackId id = shared_.registry.intern(native != nullptr ? native_.returns_of(*native) : unwound.returns,
                                               python != 0 ? shared_.python.load()->frames() : std::vector<Frame>{});
    if (native != nullptr) (python != 0 ? with_python_[mix(python, native->first)] : native->id) = id;
    errno = saved_errno;
    return id;
  }

  Shared& shared_;
  std::uint32_t trace_ = 0;
  std::uint64_t generation_;
  KnownStacks native_;
  HashTable<StackId> with_python_;
  HashTable<Launches> launches_;
};

/// Plain data: a thread_local's destructor would run before the host's static destructors call CUDA.
struct ThreadSlot {
  ThreadStacks* stacks;
  std::atomic<bool> busy;  // Against a signal handler that calls CUDA in the middle of a capture.
};
thread_local ThreadSlot thread_slot{};

void forget_thread(void* stacks) {
  thread_slot.stacks = nullptr;
  delete static_cast<ThreadStacks*>(stacks);
}

/// Inlined, so that stacks are measured from the frame of the public function.
template <typename Take>
__attribute__((always_inline)) inline StackId on_this_thread(Take take) noexcept {
  Shared* shared = shared_state.load(std::memory_order_acquire);
  if (shared == nullptr) return kNoStack;
  ThreadSlot& slot = thread_slot;
  if (slot.busy.load(std::memory_order_relaxed)) return kNoStack;
  slot.busy.store(true, std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  StackId id = kNoStack;
  try {
    if (slot.stacks == nullptr) {
      slot.stacks = new ThreadStacks(*shared);
      pthread_setspecific(shared->thread_key, slot.stacks);
    }
    id = take(*slot.stacks, __builtin_frame_address(0));
  } catch (const std::bad_alloc&) {
    id = kNoStack;
  }
  slot.busy.store(false, std::memory_order_release);
  return id;
}

}  // namespace

void start() noexcept {
  static std::atomic<bool> started{false};
  if (started.exchange(true)) return;
  try {
    auto shared = std::make_unique<Shared>();
    if (pthread_key_create(&shared->thread_key, forget_thread) != 0) return;
    shared->look_for_python();
    pthread_atfork(nullptr, nullptr, [] { shared_state.store(nullptr); });
    shared_state.store(shared.release(), std::memory_order_release);
  } catch (const std::bad_alloc&) {
    started = false;
  }
}

void look_for_python() {
  if (Shared* shared = shared_state.load(std::memory_order_acquire)) shared->look_for_python();
}

__attribute__((noinline)) StackId capture() noexcept {
  return on_this_thread([](ThreadStacks& stacks, const void* base) { return stacks.capture(base); });
}

__attribute__((noinline, hot)) StackId sample_launch(const void* kernel, const void* stream) noexcept {
  const std::uint64_t key =
      mix(mix(0, reinterpret_cast<std::uintptr_t>(kernel)), reinterpret_cast<std::uintptr_t>(stream));
  return on_this_thread([key](ThreadStacks& stacks, const void* base) { return stacks.sample(base, key); });
}

__attribute__((noinline)) EarlyStack capture_early() {
  const std::vector<Saved> returns = unwind(__builtin_frame_address(0), 0).returns;
  EarlyStack stack{};
  for (std::size_t at = 0; at < std::min(stack.size(), returns.size()); ++at) stack[at] = returns[at].address;
  return stack;
}

StackId intern(const EarlyStack& stack) {
  std::vector<Saved> returns;
  for (const std::uintptr_t address : stack) {
    if (address != 0) returns.push_back({address});
  }
  Shared* shared = shared_state.load(std::memory_order_acquire);
  return shared != nullptr ? shared->registry.intern(returns, {}) : kNoStack;
}

StackId add_sampled(std::vector<Frame> frames) {
  Shared* shared = shared_state.load(std::memory_order_acquire);
  return shared != nullptr ? shared->registry.add_sampled(std::move(frames)) : kNoStack;
}

StackId add_sampled(std::uintptr_t program_counter) {
  Shared* shared = shared_state.load(std::memory_order_acquire);
  return shared != nullptr ? shared->registry.add_sampled(program_counter) : kNoStack;
}

void stop_backing_off() {
  if (Shared* shared = shared_state.load(std::memory_order_acquire)) ++shared->trace;
}

std::uint64_t generation() {
  const Shared* shared = shared_state.load(std::memory_order_acquire);
  return shared != nullptr ? shared->registry.generation() : 0;
}

News take_news() {
  Shared* shared = shared_state.load(std::memory_order_acquire);
  return shared != nullptr ? shared->registry.take_news() : News{};
}

}  // namespace whywait::stacks
