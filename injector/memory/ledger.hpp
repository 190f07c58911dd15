#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "injector/stacks/stacks.hpp"
#include "trace/format.hpp"

/// The allocations that are alive. It is always kept, so that a window which opens late still knows its buffers, but
/// the writer hears of an allocation only if it lives at a time when the recorder is looking at arguments.
namespace whywait::injector::ledger {

struct Allocation {
  std::int64_t start = 0;
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  stacks::StackId stack = stacks::kNoStack;
  trace::AllocationKind kind = trace::AllocationKind::Device;
  bool earlier = false;  // It was made while the recorder was not looking, so its first use may be missing.
};

/// Equal for an allocation and the one that replaces it. A block and its segment may share an address, and differ.
std::uint64_t key_of(trace::AllocationKind kind, std::uint64_t address);

void add(trace::AllocationKind kind, std::uint64_t address, std::uint64_t bytes, stacks::StackId stack);
/// Reads neither the clock nor the stack unless they will be of use: PyTorch calls it for every tensor.
void add_block(std::uint64_t address, std::uint64_t bytes);
/// One that was made before the ledger was kept, unless it is there already. The writer hears of it at once.
void adopt(const Allocation& allocation);
bool holds(trace::AllocationKind kind, std::uint64_t address);
/// Any kind that the driver allocates stands for all of those.
void remove(trace::AllocationKind kind, std::uint64_t address);

inline std::atomic<bool> looking_now{false};
inline bool looking() { return looking_now.load(std::memory_order_acquire); }
/// The recorder looks while a window is open and the writer can afford it.
void set_window_open(bool open);
void set_affordable(bool affordable);
/// Has the writer hear of all that is alive, whether or not the recorder is looking.
void report_all();
/// For the writer of another trace, which has heard of nothing and seen no first use.
void start_again();

struct Change {
  Allocation allocation;
  std::int64_t end = 0;  // 0 where it is made.
};
bool has_changes();
std::vector<Change> take_changes();

}  // namespace whywait::injector::ledger
