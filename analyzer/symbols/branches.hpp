#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

/// Just enough of x86-64 and AArch64 machine code to see where calls and jumps go. `machine` is an ELF e_machine.
namespace whywait::symbols {

struct Branch {
  std::uint64_t end = 0;  // The address after the instruction.
  std::uint64_t target = 0;
  bool through_slot = false;  // `target` is an import slot that holds the destination.
};

inline constexpr std::uint64_t kLongestCall = 6;
inline constexpr std::uint64_t kStubBytes = 12;

/// The call that `code`, the kLongestCall bytes before `end`, ends with, if the instruction tells its destination.
std::optional<Branch> call_ending_at(unsigned machine, std::span<const std::uint8_t> code, std::uint64_t end);

/// Everything in `code` that reads as a jump. x86 code is not decoded, so the caller must ignore odd destinations.
std::vector<Branch> jumps_in(unsigned machine, std::span<const std::uint8_t> code, std::uint64_t start);

/// The import slot that `code`, the kStubBytes at `start`, jumps through if it is an entry of the linkage table.
std::optional<std::uint64_t> slot_of_stub(unsigned machine, std::span<const std::uint8_t> code, std::uint64_t start);

}  // namespace whywait::symbols
