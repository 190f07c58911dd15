#pragma once

#include <bit>
#include <cstring>
#include <future>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "analyzer/import/import.hpp"

struct gzFile_s;

namespace whywait::import::kineto {

/// The bytes of a file, inflated if it is gzipped, as a RapidJSON input stream. A second thread reads ahead.
class Input {
 public:
  using Ch = char;

  Input(const std::string& path, Progress progress);

  Ch Peek() const { return *next_; }
  [[gnu::always_inline]] Ch Take() {
    const Ch byte = *next_;
    if (++next_ >= end_) refill();
    return byte;
  }
  std::size_t Tell() const { return before_ + (next_ - buffer_.data()); }
  const Ch* Peek4() const { return end_ - next_ >= 4 ? next_ : nullptr; }

  // RapidJSON names these, but calls them only when it parses in place.
  Ch* PutBegin() { return nullptr; }
  void Put(Ch) {}
  std::size_t PutEnd(Ch*) { return 0; }

  [[gnu::always_inline]] void skip_whitespace() {
    if (*next_ > ' ') return;
    do {
      const Ch* at = next_;  // The zero after the last byte stops this.
      while (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t') ++at;
      next_ = at;
    } while (next_ >= end_ && refill());
  }

  /// At a quote: the string, unless it has an escape or reaches the end of the buffer.
  [[gnu::always_inline]] std::optional<std::string_view> take_plain_string() {
    const Ch* const at = end_of_plain_text(next_ + 1);
    if (*at != '"' || at + 1 >= end_) return std::nullopt;
    return std::string_view(std::exchange(next_, at + 1) + 1, at);
  }

  /// Likewise a number that is valid and has no exponent.
  [[gnu::always_inline]] std::optional<std::string_view> take_plain_number() {
    const auto after_digits = [](const Ch* at) {
      while (*at >= '0' && *at <= '9') ++at;
      return at;
    };
    const Ch* const first = next_ + (*next_ == '-');
    const Ch* at = after_digits(first);
    if (at == first || (*first == '0' && at > first + 1)) return std::nullopt;
    if (*at == '.') at = after_digits(at + 1);
    if (at >= end_ || at[-1] == '.' || *at == 'e' || *at == 'E') return std::nullopt;
    return std::string_view(std::exchange(next_, at), at);
  }

  /// Called for each token, so that one that never ends can be refused.
  void note_token() { bytes_without_token_ = 0; }
  bool exhausted() const { return exhausted_; }

 private:
  struct Block {
    std::vector<Ch> bytes;  // With a zero after them, and room to read a word there.
    std::size_t count = 0;
    std::uint64_t consumed = 0;  // Of the file, so far.
  };

  using Word = std::uint64_t;

  /// The first quote, backslash or control character, looking at a word at a time.
  static const Ch* end_of_plain_text(const Ch* at) {
    static_assert(std::endian::native == std::endian::little);
    constexpr Word kOnes = ~Word{0} / 0xff;
    // The high bit of the first byte that is less than `least`, and of none before it.
    const auto below = [](Word word, Word least) { return (word - kOnes * least) & ~word & kOnes * 0x80; };
    for (Word word = 0;; at += sizeof word) {
      std::memcpy(&word, at, sizeof word);
      const Word ends = below(word, ' ') | below(word ^ kOnes * '"', 1) | below(word ^ kOnes * '\\', 1);
      if (ends != 0) return at + std::countr_zero(ends) / 8;
    }
  }

  Block read(std::vector<Ch> bytes, unsigned most);
  bool refill();

  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::uint64_t file_bytes_;
  Progress progress_;
  std::vector<Ch> buffer_;
  const Ch* next_ = nullptr;
  const Ch* end_ = nullptr;
  std::uint64_t before_ = 0;
  std::uint64_t bytes_without_token_ = 0;
  bool exhausted_ = false;
  std::future<Block> ahead_;  // Last, so that it is waited for before the file is closed.
};

}  // namespace whywait::import::kineto
