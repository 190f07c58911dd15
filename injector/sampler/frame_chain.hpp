#pragma once

#include <array>
#include <span>
#include <vector>

#include "injector/sampler/interpreter.hpp"

namespace whywait::injector::sampler {

struct RawFrame {
  Address address = 0;
  Address code = 0;             // 0 for the interpreter's own entry frames.
  std::ptrdiff_t position = 0;  // In bytes from the code's first instruction.

  bool operator==(const RawFrame&) const = default;
};

/// Reads the Python frames of another thread, which may be calling and returning meanwhile.
class FrameChain {
 public:
  FrameChain(const PythonImage& image, const MemoryReader& memory);

  /// Outermost first, and only as far in as two readings agree. Nothing if they were torn.
  std::optional<std::span<const RawFrame>> read(const PythonThread& thread);

 private:
  static constexpr Address kPage = 4096;

  /// A frame's callers mostly lie near it, so one copy serves several.
  struct Window {
    Address start = 0;
    Address end = 0;
    std::array<char, kPage> bytes{};
  };

  bool walk(const PythonThread& thread, const std::vector<RawFrame>& known, std::vector<RawFrame>& frames);
  std::optional<Address> innermost_frame(const PythonThread& thread) const;
  const char* copy_of(Address frame, bool is_innermost);
  RawFrame decode(Address frame, const char* copy) const;

  const stacks::PythonLayout layout_;
  const std::size_t thread_pthread_;
  const std::size_t frame_bytes_;
  const MemoryReader& memory_;
  std::array<Window, 4> windows_;  // Entry frames and generators lie apart from the rest.
  std::size_t copies_ = 0;
  std::vector<RawFrame> earlier_;
  std::vector<RawFrame> later_;
};

}  // namespace whywait::injector::sampler
