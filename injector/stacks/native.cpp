#include "injector/stacks/native.hpp"

#include <unwind.h>

#include <algorithm>

#include "injector/imports/loader.hpp"

namespace whywait::stacks {
namespace {

constexpr std::size_t kMaxNativeFrames = 128;

/// A slot of another stack's may now lie among a live frame's variables, which the sanitizers guard.
__attribute__((no_sanitize("address", "thread"))) std::uintptr_t address_in(const std::uintptr_t* slot) {
#if defined(__aarch64__)
  return *slot & ((std::uintptr_t{1} << 48) - 1);  // Without its pointer authentication code.
#else
  return *slot;
#endif
}

/// Where the frame that spans [bottom, top) keeps its return address.
const std::uintptr_t* slot_of(std::uintptr_t address, [[maybe_unused]] const std::uintptr_t* bottom,
                              const std::uintptr_t* top) {
#if defined(__x86_64__)
  return address_in(top - 1) == address ? top - 1 : nullptr;
#else
  // It may be anywhere in the frame. A second copy is a leftover, and there is no telling which.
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

struct Unwinding {
  const std::uintptr_t* bottom = nullptr;
  std::uintptr_t last_function = 0;
  std::vector<Return> returns;
};

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* data) {
  auto& [bottom, last_function, returns] = *static_cast<Unwinding*>(data);
  // The unwinder gives a frame's address together with the top of the frame that it called.
  const auto* top = reinterpret_cast<const std::uintptr_t*>(_Unwind_GetCFA(context));
  if (returns.empty() && top <= bottom) return _URC_NO_REASON;
  int interrupted = 0;
  const std::uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
  if (address == 0) return _URC_END_OF_STACK;
  returns.push_back(interrupted != 0 ? Return{address + 1, nullptr} : Return{address, slot_of(address, bottom, top)});
  bottom = top;
  const bool last = last_function != 0 && _Unwind_GetRegionStart(context) == last_function;
  return last || returns.size() == kMaxNativeFrames ? _URC_END_OF_STACK : _URC_NO_REASON;
}

}  // namespace

std::vector<Return> unwind(const void* base, std::uintptr_t last_function) {
  Unwinding unwinding{static_cast<const std::uintptr_t*>(base), last_function};
  unwinding.returns.reserve(kMaxNativeFrames);  // So that add_frame cannot throw.
  const imports::NoFork no_fork;                // Before glibc 2.35 the unwinder uses dl_iterate_phdr.
  _Unwind_Backtrace(add_frame, &unwinding);
  return std::move(unwinding.returns);
}

KnownStacks::Known* KnownStacks::descend(std::uint64_t& key) {
  Known* node = tree_.find(key);
  while (node != nullptr && node->count == 0) {
    key = mix(key, address_in(returns_[node->first].slot));
    node = tree_.find(key);
  }
  return node;
}

const Return* KnownStacks::first_difference(const Known& known) const {
  for (const Return& frame : returns_of(known)) {
    if (address_in(frame.slot) != frame.address) return &frame;
  }
  return nullptr;
}

KnownStacks::Known* KnownStacks::recognise(const void* base) {
  std::uint64_t key = mix(0, reinterpret_cast<std::uintptr_t>(base));
  Known* known = descend(key);
  return known != nullptr && first_difference(*known) == nullptr ? known : nullptr;
}

KnownStacks::Known* KnownStacks::add(const void* base, std::span<const Return> returns) {
  const auto off_stack = [](const Return& frame) { return frame.slot == nullptr; };
  if (returns.empty() || std::any_of(returns.begin(), returns.end(), off_stack)) return nullptr;
  std::uint64_t key = mix(0, reinterpret_cast<std::uintptr_t>(base));
  if (Known* occupied = descend(key)) {
    const Known other = *occupied;
    const Return* difference = first_difference(other);
    if (difference == nullptr) return occupied;
    *occupied = {.first = static_cast<std::uint32_t>(difference - returns_.data())};
    tree_[mix(key, difference->address)] = other;
    key = mix(key, address_in(difference->slot));
  }
  const auto first = static_cast<std::uint32_t>(returns_.size());
  returns_.insert(returns_.end(), returns.begin(), returns.end());
  return &(tree_[key] = {first, static_cast<std::uint32_t>(returns.size())});
}

}  // namespace whywait::stacks
