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
  News news_;
  bool overflowed_ = false;
};

}  // namespace whywait::stacks
