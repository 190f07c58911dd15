#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "injector/sampler/interpreter.hpp"
#include "injector/stacks/line_table.hpp"

namespace whywait::injector::sampler {

/// What a stack needs of a Python code object.
struct Code {
  std::uint64_t identity = 0;  // A hash of the name and the file.
  std::string name;
  std::string file;
  stacks::LineTable lines;
};

/// Decodes code objects from copies, and notices when another has taken the address of one.
class CodeCache {
 public:
  CodeCache(const PythonImage& image, const MemoryReader& memory) : image_(image), memory_(memory) {}

  /// Call after each reading of frames. It ends the life of what find() has returned.
  void begin_stack();

  /// Null for code that is met for the first time: that may have been freed since its frame was read, and its names
  /// replaced by the host's data. What is decoded then is trusted once a later frame runs the same code.
  /// `seems_steady` says that its frame and its callee's are as at the last sample, which spares old code most checks.
  const Code* find(Address address, bool seems_steady);

 private:
  struct Piece {
    Address address;
    std::size_t bytes;
  };
  struct Entry {
    Code code;
    std::vector<Piece> witnesses;  // Memory that never changes in this code's life, and differs in other code.
    std::uint64_t testimony = 0;   // Its hash.
    std::uint64_t decoded_in = 0;  // Which stack.
    std::uint64_t checked_in = 0;
    std::uint64_t uses = 0;
  };

  std::optional<Entry> decode(Address address) const;
  std::optional<std::string> text_at(Address string, Entry& entry) const;
  std::optional<std::string> bytes_at(Address bytes, Entry& entry) const;
  std::optional<std::string> contents_at(Address data, std::size_t bytes, Entry& entry) const;
  bool is_unchanged(const Entry& entry) const;

  const PythonImage image_;
  const MemoryReader& memory_;
  std::unordered_map<Address, Entry> entries_;
  std::size_t bytes_ = 0;
  std::uint64_t stack_ = 0;
};

}  // namespace whywait::injector::sampler
