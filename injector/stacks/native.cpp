#include "injector/stacks/native.hpp"

#include <unwind.h>

#include <algorithm>

#include "injector/imports/loader.hpp"

namespace whywait::stacks {
namespace {

constexpr std::size_t kMaxNativeFrames = 128;

#if defined(__x86_64__)
constexpr int kFramePointerRegister = 6;
constexpr int kSavedRegisters = 6;
#else
constexpr int kFramePointerRegister = 29;
constexpr int kSavedRegisters = 1;
#endif

/// A slot of another stack's may now lie among a live frame's variables, which the sanitizers guard.
__attribute__((no_sanitize("address", "thread"))) std::uintptr_t address_in(const std::uintptr_t* slot) {
#if defined(__aarch64__)
  return *slot & ((std::uintptr_t{1} << 48) - 1);  // Without its pointer authentication code.
#else
  return *slot;
#endif
}

/// The slot above `frame_pointer`, if it holds the return address of the frame that spans [bottom, top). Optimised code
/// may use the register for anything.
const std::uintptr_t* slot_in_frame_record(std::uintptr_t address, std::uintptr_t frame_pointer,
                                           const std::uintptr_t* bottom, const std::uintptr_t* top) {
  const auto* record = reinterpret_cast<const std::uintptr_t*>(frame_pointer);
  const bool inside = frame_pointer % sizeof *record == 0 && record >= bottom && record < top - 1;
  return inside && address_in(record + 1) == address ? record + 1 : nullptr;
}

/// Where the frame that spans [bottom, top) keeps its return address.
const std::uintptr_t* slot_of(std::uintptr_t address, [[maybe_unused]] std::uintptr_t frame_pointer,
                              [[maybe_unused]] const std::uintptr_t* bottom, const std::uintptr_t* top) {
#if defined(__x86_64__)
  return address_in(top - 1) == address ? top - 1 : nullptr;
#else
  if (const std::uintptr_t* slot = slot_in_frame_record(address, frame_pointer, bottom, top)) return slot;
  // Without a frame record it may be anywhere. A second copy is a leftover, and there is no telling which.
  constexpr std::ptrdiff_t kMaxFrameWords = 1 << 17;
  if (top - bottom > kMaxFrameWords) return nullptr;
  const std::uintptr_t* found = nullptr;
  for (const std::uintptr_t* slot = bottom; slot < top; ++slot) {
    if (address_in(slot) != address) continue;
    if (found != nullptr) return nullptr;
    found = slot;
  }
  return found;
#endif
}

/// Where a frame that changed the frame pointer keeps its caller's, given the slot of its return address.
const std::uintptr_t* slot_of_frame_pointer(std::uintptr_t value, const std::uintptr_t* return_slot) {
  for (int below = 1; return_slot != nullptr && below <= kSavedRegisters; ++below) {
    if (address_in(return_slot - below) == value) return return_slot - below;
  }
  return nullptr;
}

struct Unwinding {
  std::uintptr_t last_function = 0;
  // Of the frame whose return address comes next.
  const std::uintptr_t* bottom = nullptr;
  Saved frame_pointer;
  Unwound stack;
};

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* data) {
  auto& [last_function, bottom, frame_pointer, stack] = *static_cast<Unwinding*>(data);
  // The unwinder gives a frame's address together with the top of the frame that it called.
  const auto* top = reinterpret_cast<const std::uintptr_t*>(_Unwind_GetCFA(context));
  if (stack.returns.empty() && top <= bottom) return _URC_NO_REASON;
  int interrupted = 0;
  const std::uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
  if (address == 0) return _URC_END_OF_STACK;
  const Saved call = interrupted != 0 ? Saved{address + 1, nullptr}
                                      : Saved{address, slot_of(address, frame_pointer.address, bottom, top)};
  stack.returns.push_back(call);

  if (call.slot != nullptr && frame_pointer.slot != nullptr &&
      slot_in_frame_record(address, frame_pointer.address, bottom, top) != nullptr) {
    stack.frame_pointers.push_back(frame_pointer);
  }
  const std::uintptr_t outer = _Unwind_GetGR(context, kFramePointerRegister);
  if (outer != frame_pointer.address) frame_pointer = {outer, slot_of_frame_pointer(outer, call.slot)};
  bottom = top;

  const bool last = last_function != 0 && _Unwind_GetRegionStart(context) == last_function;
  return last || stack.returns.size() == kMaxNativeFrames ? _URC_END_OF_STACK : _URC_NO_REASON;
}

}  // namespace

Unwound unwind(const void* base, std::uintptr_t last_function) {
  Unwinding unwinding{
      last_function, static_cast<const std::uintptr_t*>(base), {reinterpret_cast<std::uintptr_t>(base)}};
  // So that add_frame cannot throw.
  unwinding.stack.returns.reserve(kMaxNativeFrames);
  unwinding.stack.frame_pointers.reserve(kMaxNativeFrames);
  const imports::NoFork no_fork;  // Before glibc 2.35 the unwinder uses dl_iterate_phdr.
  _Unwind_Backtrace(add_frame, &unwinding);
  return std::move(unwinding.stack);
}

KnownStacks::Known* KnownStacks::descend(std::uint64_t& key) {
  Known* node = tree_.find(key);
  while (node != nullptr && node->returns == 0) {
    key = mix(key, address_in(saved_[node->first].slot));
    node = tree_.find(key);
  }
  return node;
}

const Saved* KnownStacks::first_difference(const Known& known) const {
  for (const Saved& saved : std::span(&saved_[known.first], known.returns + known.frame_pointers)) {
    if (address_in(saved.slot) != saved.address) return &saved;
  }
  return nullptr;
}

[[gnu::hot]] KnownStacks::Known* KnownStacks::recognise(const void* base) {
  std::uint64_t key = mix(0, reinterpret_cast<std::uintptr_t>(base));
  Known* known = descend(key);
  return known != nullptr && first_difference(*known) == nullptr ? known : nullptr;
}

KnownStacks::Known* KnownStacks::add(const void* base, const Unwound& stack) {
  const auto& [returns, frame_pointers] = stack;
  const auto off_stack = [](const Saved& saved) { return saved.slot == nullptr; };
  if (returns.empty() || std::any_of(returns.begin(), returns.end(), off_stack)) return nullptr;
  std::uint64_t key = mix(0, reinterpret_cast<std::uintptr_t>(base));
  if (Known* occupied = descend(key)) {
    const Known other = *occupied;
    const Saved* difference = first_difference(other);
    if (difference == nullptr) return occupied;
    *occupied = {.first = static_cast<std::uint32_t>(difference - saved_.data())};
    tree_[mix(key, difference->address)] = other;
    key = mix(key, address_in(difference->slot));
  }
  const auto first = static_cast<std::uint32_t>(saved_.size());
  saved_.insert(saved_.end(), returns.begin(), returns.end());
  saved_.insert(saved_.end(), frame_pointers.begin(), frame_pointers.end());
  return &(tree_[key] = {first, static_cast<std::uint16_t>(returns.size()),
                         static_cast<std::uint16_t>(frame_pointers.size())});
}

}  // namespace whywait::stacks
