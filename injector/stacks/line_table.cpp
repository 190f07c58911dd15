#include "injector/stacks/line_table.hpp"

#include <algorithm>
#include <cstdint>

namespace whywait::stacks {
namespace {

constexpr int kInstructionBytes = 2;

/// Six bits a byte, lowest first, and the sign in the lowest bit.
int leading_signed_varint(std::string_view bytes) {
  unsigned value = 0;
  for (std::size_t at = 0; at < std::min<std::size_t>(bytes.size(), 5); ++at) {
    value |= (bytes[at] & 63U) << (6 * at);
    if ((bytes[at] & 64) == 0) break;
  }
  const auto magnitude = static_cast<int>(value >> 1);
  return (value & 1) != 0 ? -magnitude : magnitude;
}

}  // namespace

LineTable::LineTable(int python_minor, std::string_view encoded, int first_line) : first_line_(first_line) {
  if (python_minor == 10) {
    decode_pairs(encoded);
  } else {
    decode_locations(encoded);
  }
}

// As Objects/lnotab_notes.txt of CPython 3.10 describes.
void LineTable::decode_pairs(std::string_view encoded) {
  constexpr int kNoLine = -128;
  std::int64_t line = first_line_;
  for (; encoded.size() >= 2; encoded.remove_prefix(2)) {
    const int step = (static_cast<std::uint8_t>(encoded[1]) ^ 128) - 128;
    if (step != kNoLine) line += step;
    append(static_cast<std::uint8_t>(encoded[0]), step != kNoLine ? std::optional<int>(line) : std::nullopt);
  }
}

// As CPython's InternalDocs/code_objects.md describes. Only the first byte of an entry has its top bit set.
void LineTable::decode_locations(std::string_view encoded) {
  enum Form : std::uint8_t { kOneLine = 10, kNoColumns = 13, kNoLocation = 15 };
  std::int64_t line = first_line_;
  for (std::size_t at = 0; at < encoded.size(); ++at) {
    const auto head = static_cast<std::uint8_t>(encoded[at]);
    if (head < 128) continue;
    const int form = (head >> 3) & 15;
    if (form >= kOneLine && form < kNoColumns) line += form - kOneLine;
    if (form >= kNoColumns && form < kNoLocation) line += leading_signed_varint(encoded.substr(at + 1));
    append(((head & 7) + 1) * kInstructionBytes, form != kNoLocation ? std::optional<int>(line) : std::nullopt);
  }
}

void LineTable::append(int bytes, std::optional<int> line) {
  if (bytes == 0) return;
  if (spans_.empty() || (line && *line != spans_.back().line))
    spans_.push_back({spans_.empty() ? 0 : spans_.back().end, line.value_or(0)});
  spans_.back().end += bytes;
}

std::optional<int> LineTable::line_at(std::ptrdiff_t byte_offset) const {
  if (byte_offset == -kInstructionBytes) return first_line_;  // It has not yet begun.
  if (spans_.empty()) return 0;
  if (byte_offset < 0 || byte_offset >= spans_.back().end) return std::nullopt;
  return std::partition_point(spans_.begin(), spans_.end(), [&](const Span& span) { return span.end <= byte_offset; })
      ->line;
}

}  // namespace whywait::stacks
