#include <charconv>

#include "analyzer/import/kineto/events.hpp"

namespace whywait::import::kineto {

std::optional<std::int64_t> scaled_decimal(std::string_view text, int shift) {
  // Most are short whole numbers.
  if (!text.empty() && (shift == 0 ? text.size() <= 18 : shift == 3 && text.size() <= 16 && text[0] < '9')) {
    std::uint64_t whole = 0;
    bool only_digits = true;
    for (const char letter : text) {
      only_digits &= letter >= '0' && letter <= '9';
      whole = whole * 10 + static_cast<unsigned>(letter - '0');
    }
    if (only_digits) return static_cast<std::int64_t>(shift == 0 ? whole : whole * 1000);
  }
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  // Digits past the eighteenth cannot matter to a result that fits, except the nineteenth of an integer.
  constexpr std::uint64_t kFull = 1'000'000'000'000'000'000;
  std::uint64_t digits = 0;
  std::int64_t exponent = shift;
  bool in_fraction = false;
  std::size_t at = 0;
  for (; at < text.size(); ++at) {
    const auto digit = static_cast<unsigned>(text[at] - '0');
    if (digit <= 9) {
      const bool room = digits < kFull;
      if (room) digits = digits * 10 + digit;
      exponent += (room ? 0 : 1) - (in_fraction ? 1 : 0);
    } else if (text[at] == '.' && !in_fraction && at > 0) {
      in_fraction = true;
    } else {
      break;
    }
  }
  if (at == 0) return std::nullopt;
  if (at < text.size()) {
    if (text[at] != 'e' && text[at] != 'E') return std::nullopt;
    text.remove_prefix(at + (text.substr(at + 1).starts_with('+') ? 2 : 1));
    int written = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), written);
    if (error != std::errc() || end != text.end()) return std::nullopt;
    exponent += written;
  }
  for (; exponent > 0 && digits != 0; --exponent) {
    if (digits >= kFull) return std::nullopt;
    digits *= 10;
  }
  // A tool that rewrote the trace through doubles leaves 1.0009999999 for 1.001.
  for (; exponent < 0 && digits != 0; ++exponent) digits = (digits + (exponent == -1 ? 5 : 0)) / 10;
  if (digits > static_cast<std::uint64_t>(INT64_MAX)) return std::nullopt;
  return negative ? -static_cast<std::int64_t>(digits) : static_cast<std::int64_t>(digits);
}

}  // namespace whywait::import::kineto
