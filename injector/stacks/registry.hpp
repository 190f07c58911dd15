#pragma once

#include <atomic>
#include <mutex>
#include <span>

#include "injector/imports/loader.hpp"
#include "injector/stacks/modules.hpp"
#include "injector/stacks/native.hpp"

namespace whywait::stacks {

/// Numbers the stacks of all threads, and holds the new ones until they are taken.
class Registry {
 public:
  static constexpr std::size_t kMaxStacks = 100'000;

  /// kNoStack for a new stack once there are kMaxStacks.
  StackId intern(std::span<const Saved> native, std::vector<Frame> python);
  /// These take none of that room, and are not looked up: the sampler remembers its own. kNoStack while too many of
  /// their frames wait to be taken.
  StackId add_sampled(std::vector<Frame> frames);
  StackId add_sampled(std::uintptr_t program_counter);
  void warn(std::string warning);
  News take_news();

  /// Changes after a module has been unloaded: addresses remembered from before may now mean something else.
  std::uint64_t generation() const { return unloads_.load(std::memory_order_relaxed); }

 private:
  void notice_unloads();

  std::atomic<std::uint64_t> unloads_{imports::loader_counts().removed};
  alignas(64) std::mutex mutex_;  // Off the cache line that every CUDA call reads.
  Modules modules_;
  HashTable<StackId> ids_;
  StackId last_id_ = kNoStack;
  News news_;
  std::size_t sampled_frames_ = 0;  // Among the news.
  bool overflowed_ = false;
};

}  // namespace whywait::stacks
