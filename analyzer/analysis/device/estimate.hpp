#pragma once

#include <cstdint>

namespace whywait::analysis {

/// Predictions are made at the expected values, and their range at those that are poor and good for a fix.
enum class Outlook : std::uint8_t { Expected, Poor, Good };

enum class Origin : std::uint8_t { Usual, Seen, Probed };

/// A value that a trace cannot show exactly.
struct Estimate {
  double expected = 0, poor = 0, good = 0;
  Origin origin = Origin::Usual;

  constexpr double at(Outlook outlook) const {
    return outlook == Outlook::Expected ? expected : outlook == Outlook::Poor ? poor : good;
  }
};

constexpr Estimate around(double value, double poor_share, double good_share, Origin origin) {
  return {value, poor_share * value, good_share * value, origin};
}

}  // namespace whywait::analysis
