#include "injector/sampler/observer.hpp"

#include <utility>

#include "injector/events/facts.hpp"
#include "injector/host/clock.hpp"
#include "injector/sampler/sleeps.hpp"

namespace whywait::injector::sampler {
namespace {

using trace::HostState;

constexpr std::int64_t kRosterPeriod = 10 * kMillisecond;
constexpr std::size_t kMostOpenFiles = 16;
constexpr std::int64_t kIdleAfter = kSecond;
constexpr std::size_t kMostNativeStacks = 4096;

/// Some sandboxes count it in ticks, between which a thread can run unseen.
bool is_cpu_time_exact() {
  for (int trial = 0; trial < 3; ++trial) {
    const std::int64_t before = read_clock(CLOCK_THREAD_CPUTIME_ID);
    if (read_clock(CLOCK_THREAD_CPUTIME_ID) == before) return false;
  }
  return true;
}

}  // namespace

Observer::Observer(bool with_stacks) : with_stacks_(with_stacks), is_cpu_time_exact_(is_cpu_time_exact()) {}

bool Observer::prepare_python(const PythonImage& image) {
  const MemoryReader::Access access = memory_.prepare();
  if (access == MemoryReader::Access::Refused) {
    announce("no_sampled_python",
             "Samples of the host lack Python lines, the GIL and garbage collection: this process may not read "
             "/proc/self/mem. Allow that in its sandbox.",
             Effect::None);
  } else if (access == MemoryReader::Access::Ready && !interpreter_) {
    interpreter_.emplace(image, memory_);
    if (with_stacks_) python_stacks_.emplace(image, memory_);
  }
  return access != MemoryReader::Access::NotNow;
}

void Observer::sample_all(const PythonImage* python, std::vector<Sample>& samples) {
  if (python != nullptr && !prepare_python(*python)) return;
  const std::int64_t time = steady_now();
  if (time >= next_update_) {
    roster_.update(interpreter_ ? &*interpreter_ : nullptr);
    next_update_ = time + kRosterPeriod;
  }
  std::size_t open_files = 0;
  for (const auto& thread : roster_.threads()) {
    if (const std::optional<Sample> taken = sample(*thread)) samples.push_back(*taken);
    if (time - thread->last_active > kIdleAfter || ++open_files > kMostOpenFiles) thread->close_files();
  }
}

std::optional<Sample> Observer::sample(WatchedThread& thread) {
  std::optional<std::int64_t> cpu_time = thread.cpu_time();
  if (thread.rest && thread.rest->cpu_time == cpu_time) {
    if (thread.rest->sight.state == HostState::Gil) thread.rest->sight.holder = gil_holder_other_than(thread);
    return Sample{now(), thread.rest->sight};
  }
  thread.rest.reset();
  thread.last_active = steady_now();
  for (int attempt = 0; attempt < 3; ++attempt) {
    const std::optional<Activity> activity = thread.activity();
    if (!activity) break;
    const std::int64_t time = now();
    const std::optional<Sight> sight = interpret(thread, *activity);
    if (activity->state != HostState::Running) {
      // If it has run meanwhile, the stack may not be the one in which it was blocked.
      const std::optional<std::int64_t> before = std::exchange(cpu_time, thread.cpu_time());
      if (cpu_time != before) continue;
      if (sight && cpu_time && is_cpu_time_exact_) thread.rest = {*sight, *cpu_time};
    }
    if (sight) return Sample{time, *sight};
  }
  return std::nullopt;
}

std::optional<Sight> Observer::interpret(WatchedThread& thread, const Activity& activity) {
  Sight sight{.tid = thread.tid(), .state = activity.state, .system_call = activity.system_call};
  if (interpreter_ && interpreter_->is_in_gil(activity.futex)) {
    sight.state = HostState::Gil;
    sight.holder = gil_holder_other_than(thread);
  } else if (interpreter_ && sight.state == HostState::Running && thread.python.state != 0 &&
             interpreter_->is_collecting()) {
    const Interpreter::Holder holder = interpreter_->gil_holder();
    if (holder.holds && holder.state == thread.python.state) sight.state = HostState::Collecting;
  }
  if (python_stacks_ && thread.python.state != 0) {
    const std::optional<stacks::StackId> stack = python_stacks_->take(thread.python, thread.last_frames);
    if (!stack) return std::nullopt;
    sight.stack = *stack;
  }
  if (with_stacks_ && sight.stack == stacks::kNoStack) {
    const Address caller = sight.state == HostState::Sleeping ? caller_of_sleep(thread.tid()) : 0;
    sight.stack = native_stack(caller != 0 ? caller : activity.program_counter);
  }
  return sight;
}

std::uint32_t Observer::gil_holder_other_than(const WatchedThread& thread) const {
  const std::uint32_t holder = interpreter_ ? roster_.tid_of(interpreter_->gil_holder().state) : 0;
  return holder != thread.tid() ? holder : 0;
}

stacks::StackId Observer::native_stack(Address program_counter) {
  if (program_counter == 0) return stacks::kNoStack;
  const std::uint64_t key = stacks::mix(stacks::mix(0, stacks::generation()), program_counter);
  if (const stacks::StackId* known = native_stacks_.find(key)) return *known;
  if (native_stacks_.size() == kMostNativeStacks) return stacks::kNoStack;
  return native_stacks_[key] = stacks::add_sampled(program_counter);
}

}  // namespace whywait::injector::sampler
