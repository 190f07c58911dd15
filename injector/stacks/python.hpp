#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "injector/stacks/python_layout.hpp"
#include "injector/stacks/stacks.hpp"

namespace whywait::stacks {

/// Names and paths are cut at this many characters.
inline constexpr std::size_t kLongestText = 4096;

void append_utf8(std::string& text, std::uint32_t character);

/// Reads the calling thread's Python frames without the GIL. That is safe because only a thread itself changes its
/// frames, each frame keeps its code object alive, and what is read of a code object never changes.
class Python {
 public:
  /// The process's interpreter. Null if there is none, or if its layout is unknown, which `warning` then says.
  static std::unique_ptr<Python> find(std::string& warning);

  /// A hash of the frames' code and positions; 0 if the thread runs no Python.
  std::uint64_t fingerprint() const;

  /// Innermost first.
  std::vector<Frame> frames() const;

  const PythonLayout& layout() const { return layout_; }

  /// The native function that runs Python code.
  std::uintptr_t evaluator() const { return reinterpret_cast<std::uintptr_t>(evaluator_); }

 private:
  using Object = const char*;

  template <typename Visit>
  void for_each_frame(Visit visit) const;
  Object instructions_of(Object frame, Object code) const;
  int line_of(Object code, int position) const;
  std::uint64_t identity_of(Object code) const;
  std::string text_of(Object string) const;

  PythonLayout layout_;
  Object code_type_ = nullptr;
  Object evaluator_ = nullptr;
  // None of these needs the GIL, allocates or counts references.
  Object (*this_thread_)() = nullptr;
  int (*is_finalizing_)() = nullptr;
  int (*line_at_)(Object code, int byte_offset) = nullptr;
  std::uint32_t (*character_at_)(Object string, std::ptrdiff_t index) = nullptr;
};

}  // namespace whywait::stacks
