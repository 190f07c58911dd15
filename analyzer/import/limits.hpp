#pragma once

#include <cstdint>

#include "analyzer/model/basics.hpp"

/// What a trace may hold. docs/importing.md lists these.
namespace whywait::import::limits {

inline constexpr std::uint64_t kFileBytes = std::uint64_t{256} << 30;
/// Of one kind: operations, calls, ranges. Leaves room in a 32-bit index for the rows that the analysis derives.
inline constexpr std::uint64_t kRecords = 500'000'000;
/// One JSON token or SQLite value.
inline constexpr std::uint64_t kValueBytes = std::uint64_t{32} << 20;
inline constexpr int kJsonDepth = 200;
/// Real traces expand about 20 times. The ratio is checked once this many bytes have come out.
inline constexpr std::uint64_t kGzipRatio = 300;
inline constexpr std::uint64_t kGzipRatioFromBytes = std::uint64_t{64} << 20;
/// How far a record may lie from the middle of the trace: about 200 days.
inline constexpr model::Time kTimeFromMiddle = model::Time{1} << 54;
/// A kernel or function whose demangled name is longer is abbreviated.
inline constexpr std::size_t kDemangledBytes = std::size_t{64} << 10;
/// Deeper stacks keep their innermost frames.
inline constexpr std::size_t kStackFrames = 256;
/// In all the stacks that only a PyTorch profiler trace's spans have: 8 MiB. Past it, short spans take an outer stack.
inline constexpr std::size_t kSpanFrames = std::size_t{1} << 18;
/// In all the stacks of an Nsight Systems export's samples: 64 MiB. Past it, a sample with a new stack has none.
inline constexpr std::size_t kSampledFrames = std::size_t{1} << 21;
/// The exports of Nsight Systems reports that are kept for later commands.
inline constexpr std::uint64_t kCachedExportBytes = std::uint64_t{4} << 30;

}  // namespace whywait::import::limits
