#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "injector/stacks/hash_table.hpp"
#include "injector/stacks/stacks.hpp"

namespace whywait::stacks {

/// A return address, and where on the stack it was found.
struct Return {
  std::uintptr_t address = 0;
  const std::uintptr_t* slot = nullptr;  // Null if it is not on the stack, as under a signal handler.
};

/// Unwinds the calling thread, from the caller of the frame at `base` out to the first frame of the function at
/// `last_function`. It takes microseconds.
std::vector<Return> unwind(const void* base, std::uintptr_t last_function);

/// The native stacks that one thread has had, recognised again without unwinding.
///
/// A thread that is at the same depth as before, with the same return addresses in the same slots, has the same stack.
/// The stacks of one depth form a decision tree over the slots in which they differ, so recognising one costs a few
/// look-ups and one load per frame.
class KnownStacks {
 public:
  struct Known {
    std::uint32_t first = 0;
    std::uint32_t count = 0;  // 0 for a branch of the tree, which tests the slot of returns_[first].
    StackId id = kNoStack;    // The caller's to fill in.
  };

  /// The result is valid until the next add() or clear().
  Known* recognise(const void* base);

  /// Adds the calling thread's present stack, which recognise() did not know. Null if it cannot be recognised.
  Known* add(const void* base, std::span<const Return> returns);

  std::span<const Return> returns_of(const Known& known) const { return {returns_.data() + known.first, known.count}; }
  std::size_t frames() const { return returns_.size(); }
  void clear() { *this = {}; }

 private:
  /// Follows the branches for the present stack; `key` ends as that of the result, or of the empty place for it.
  Known* descend(std::uint64_t& key);
  const Return* first_difference(const Known& known) const;

  HashTable<Known> tree_;
  std::vector<Return> returns_;
};

}  // namespace whywait::stacks
