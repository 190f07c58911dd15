#include "analyzer/symbols/branches.hpp"

#include <elf.h>

#include <cstring>

namespace whywait::symbols {
namespace {

using Code = std::span<const std::uint8_t>;

std::uint32_t word_at(Code code, std::size_t at) {
  std::uint32_t word = 0;
  std::memcpy(&word, &code[at], sizeof word);
  return word;
}

std::int64_t sign_extended(std::uint32_t value, int bits) {
  return static_cast<std::int32_t>(value << (32 - bits)) >> (32 - bits);
}

/// An x86 instruction that ends at `end` with a 32-bit displacement, found at `at`.
Branch displaced(Code code, std::size_t at, std::uint64_t end, bool through_slot) {
  return {end, end + sign_extended(word_at(code, at), 32), through_slot};
}

constexpr std::uint32_t kArmJump = 0x05;  // B
constexpr std::uint32_t kArmCall = 0x25;  // BL

std::optional<Branch> arm_branch(std::uint32_t instruction, std::uint32_t opcode, std::uint64_t end) {
  if (instruction >> 26 != opcode) return std::nullopt;
  return Branch{end, end - 4 + 4 * sign_extended(instruction, 26)};
}

}  // namespace

std::optional<Branch> call_ending_at(unsigned machine, Code code, std::uint64_t end) {
  if (code.size() != kLongestCall) return std::nullopt;
  if (machine == EM_AARCH64) return arm_branch(word_at(code, 2), kArmCall, end);
  if (machine != EM_X86_64) return std::nullopt;
  if (code[1] == 0xE8) return displaced(code, 2, end, false);
  if (code[0] == 0xFF && code[1] == 0x15) return displaced(code, 2, end, true);
  return std::nullopt;
}

std::vector<Branch> jumps_in(unsigned machine, Code code, std::uint64_t start) {
  std::vector<Branch> jumps;
  for (std::size_t at = 0; machine == EM_AARCH64 && at + 4 <= code.size(); at += 4) {
    if (const auto jump = arm_branch(word_at(code, at), kArmJump, start + at + 4)) jumps.push_back(*jump);
  }
  for (std::size_t at = 0; machine == EM_X86_64 && at + 2 <= code.size(); ++at) {
    const std::size_t left = code.size() - at;
    const std::uint64_t here = start + at;
    if (code[at] == 0xEB) jumps.push_back({here + 2, here + 2 + sign_extended(code[at + 1], 8)});
    if (left >= 5 && code[at] == 0xE9) jumps.push_back(displaced(code, at + 1, here + 5, false));
    if (left < 6) continue;
    if (code[at] == 0x0F && (code[at + 1] & 0xF0) == 0x80) jumps.push_back(displaced(code, at + 2, here + 6, false));
    if (code[at] == 0xFF && code[at + 1] == 0x25) jumps.push_back(displaced(code, at + 2, here + 6, true));
  }
  return jumps;
}

std::optional<std::uint64_t> slot_of_stub(unsigned machine, Code code, std::uint64_t start) {
  if (code.size() != kStubBytes) return std::nullopt;
  if (machine == EM_AARCH64) {
    const std::size_t at = word_at(code, 0) == 0xD503245F ? 4 : 0;  // bti c
    const std::uint32_t page = word_at(code, at);                   // adrp x16, PAGE
    const std::uint32_t load = word_at(code, at + 4);               // ldr x17, [x16, OFFSET]
    if ((page & 0x9F00001F) != 0x90000010 || (load & 0xFFC003FF) != 0xF9400211) return std::nullopt;
    const std::int64_t pages = sign_extended(((page >> 3) & 0x1FFFFC) | ((page >> 29) & 3), 21);
    return ((start + at) & ~std::uint64_t{0xFFF}) + pages * 4096 + 8 * ((load >> 10) & 0xFFF);
  }
  std::size_t at = word_at(code, 0) == 0xFA1E0FF3 ? 4 : 0;  // endbr64
  if (code[at] == 0xF2) ++at;                               // bnd
  if (machine != EM_X86_64 || code[at] != 0xFF || code[at + 1] != 0x25) return std::nullopt;
  return displaced(code, at + 2, start + at + 6, true).target;
}

}  // namespace whywait::symbols
