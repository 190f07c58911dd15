#pragma once

#include <optional>

#include "injector/memory/ledger.hpp"

/// Where the host made its large buffers, so that advice to pin one can name that line. Frees are not followed, and
/// nothing but that name rests on this.
namespace whywait::injector::heap {

/// Smaller copies gain nothing from pinning.
inline constexpr std::uint64_t kLeastBytes = 64 << 10;

/// Programs often make their buffers before they start CUDA. This does nothing unless the executable is built for it.
void watch_from_the_start();
/// Nearly free if no module is new. It may wait for a dlopen in progress.
void watch_new_modules();

/// The allocation that held all of this range at that time, if it is still remembered. For the writer.
std::optional<ledger::Allocation> find(std::uint64_t address, std::uint64_t bytes, std::int64_t time);

}  // namespace whywait::injector::heap
