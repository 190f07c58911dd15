#pragma once

#include "injector/sampler/code_cache.hpp"
#include "injector/sampler/frame_chain.hpp"
#include "injector/stacks/hash_table.hpp"

namespace whywait::injector::sampler {

/// Interns the Python stacks of other threads.
class PythonStacks {
 public:
  PythonStacks(const PythonImage& image, const MemoryReader& memory) : chain_(image, memory), codes_(image, memory) {}

  /// kNoStack if the thread runs no Python, and nothing if its stack could not be had this time.
  /// `last` holds this thread's frames from one call to the next.
  std::optional<stacks::StackId> take(const PythonThread& thread, std::vector<RawFrame>& last);

 private:
  struct Line {
    const Code* code;
    std::uint32_t number;
  };

  /// Returns whether `lines_` has got all of them.
  bool resolve(std::span<const RawFrame> frames, const std::vector<RawFrame>& last);
  void keep_ends(std::size_t outer, std::size_t inner);
  stacks::StackId intern();
  bool can_afford(std::size_t frames, std::int64_t burst);

  FrameChain chain_;
  CodeCache codes_;
  std::vector<Line> lines_;  // Outermost first.
  stacks::HashTable<stacks::StackId> ids_;
  std::int64_t paid_until_ = 0;  // On the steady clock.
};

}  // namespace whywait::injector::sampler
