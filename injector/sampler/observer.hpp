#pragma once

#include <optional>

#include "injector/sampler/python_stacks.hpp"
#include "injector/sampler/roster.hpp"

namespace whywait::injector::sampler {

/// Takes one sample of each thread on the roster. It belongs to the sampler's thread.
class Observer {
 public:
  explicit Observer(bool with_stacks);

  /// `python` is null until the process has one, and then stays the same.
  void sample_all(const PythonImage* python, std::vector<Sample>& samples);
  const Roster& roster() const { return roster_; }

 private:
  /// False if this round cannot be taken.
  bool prepare_python(const PythonImage& image);
  std::optional<Sample> sample(WatchedThread& thread);
  std::optional<Sight> interpret(WatchedThread& thread, const Activity& activity);
  std::uint32_t gil_holder_other_than(const WatchedThread& thread) const;
  stacks::StackId native_stack(Address program_counter);

  const bool with_stacks_;
  const bool is_cpu_time_exact_;
  MemoryReader memory_;
  std::optional<Interpreter> interpreter_;
  std::optional<PythonStacks> python_stacks_;
  stacks::HashTable<stacks::StackId> native_stacks_;
  Roster roster_;
  std::int64_t next_update_ = 0;
};

}  // namespace whywait::injector::sampler
