#pragma once

#include <algorithm>
#include <optional>
#include <vector>

namespace whywait::analysis {

/// The value that this share of the others lies below, or `otherwise` if there are none.
template <typename Value>
Value quantile(std::vector<Value> values, double share, Value otherwise = {}) {
  if (values.empty()) return otherwise;
  const auto at = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

template <typename Value>
Value median(std::vector<Value> values, Value otherwise = {}) {
  return quantile(std::move(values), 0.5, otherwise);
}

/// A ratio of nothing is nothing.
inline std::optional<double> ratio(double part, double whole) {
  return whole > 0 ? std::optional(part / whole) : std::nullopt;
}

inline double share_of(double part, double whole) { return ratio(part, whole).value_or(0); }

}  // namespace whywait::analysis
