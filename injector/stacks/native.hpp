#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "injector/stacks/hash_table.hpp"
#include "injector/stacks/stacks.hpp"

namespace whywait::stacks {

/// An address that a call saved, and where on the stack it was found.
struct Saved {
  std::uintptr_t address = 0;
  const std::uintptr_t* slot = nullptr;  // Null if it is not on the stack, as under a signal handler.
};

struct Unwound {
  std::vector<Saved> returns;  // Innermost first.
  /// A frame that has one may vary in size, and a larger one can hold a smaller one's old return address.
  std::vector<Saved> frame_pointers;
};

/// Unwinds the calling thread, from the caller of the frame at `base` out to the first frame of the function at
/// `last_function`. It takes microseconds.
Unwound unwind(const void* base, std::uintptr_t last_function);

/// The native stacks that one thread has had, recognised again without unwinding.
///
/// A thread that is at the same depth as before, with the same saved addresses in the same slots, has the same stack.
/// The stacks of one depth form a decision tree over the slots in which they differ, so recognising one costs a few
/// look-ups and one load per frame.
class KnownStacks {
 public:
  struct Known {
    std::uint32_t first = 0;
    std::uint16_t returns = 0;  // 0 for a branch of the tree, which tests the slot of saved_[first].
    std::uint16_t frame_pointers = 0;
    StackId id = kNoStack;  // The caller's to fill in.
  };

  /// The result is valid until the next add() or clear().
  Known* recognise(const void* base);

  /// Adds the calling thread's present stack, which recognise() did not know. Null if it cannot be recognised.
  Known* add(const void* base, const Unwound& stack);

  std::span<const Saved> returns_of(const Known& known) const { return {saved_.data() + known.first, known.returns}; }
  std::size_t frames() const { return saved_.size(); }
  void clear() { *this = {}; }

 private:
  /// Follows the branches for the present stack; `key` ends as that of the result, or of the empty place for it.
  Known* descend(std::uint64_t& key);
  const Saved* first_difference(const Known& known) const;

  HashTable<Known> tree_;
  std::vector<Saved> saved_;
};

}  // namespace whywait::stacks
