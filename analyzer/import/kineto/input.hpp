#pragma once

#include <memory>
#include <vector>

#include "analyzer/import/import.hpp"

struct gzFile_s;

namespace whywait::import::kineto {

/// The bytes of a file, inflated if it is gzipped, as a RapidJSON input stream.
class Input {
 public:
  using Ch = char;

  Input(const std::string& path, Progress progress);

  Ch Peek() const { return *next_; }
  Ch Take() {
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

  void skip_whitespace() {
    do {
      const Ch* at = next_;  // The zero after the last byte stops this.
      while (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t') ++at;
      next_ = at;
    } while (next_ >= end_ && refill());
  }

  /// Called for each token, so that one that never ends can be refused.
  void note_token() { bytes_without_token_ = 0; }
  bool exhausted() const { return exhausted_; }

 private:
  bool refill();

  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::uint64_t file_bytes_;
  Progress progress_;
  std::vector<Ch> buffer_;
  const Ch* next_;
  const Ch* end_;
  std::uint64_t before_ = 0;
  std::uint64_t bytes_without_token_ = 0;
  bool exhausted_ = false;
};

}  // namespace whywait::import::kineto
