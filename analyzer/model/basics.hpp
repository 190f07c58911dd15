#pragma once

#include <cstdint>

#include "analyzer/model/ids.hpp"

namespace whywait::model {

/// Nanoseconds: a length, or a moment counted from Process::origin_ns.
using Time = std::int64_t;

/// Importers refuse times beyond this (about 36 years), so that sums and differences of a few cannot overflow.
inline constexpr Time kMaxTime = Time{1} << 60;

struct Interval {
  Time start = 0;
  Time end = 0;

  Time length() const { return end - start; }
  bool operator==(const Interval&) const = default;
};

}  // namespace whywait::model
