#pragma once

#include <algorithm>
#include <vector>

namespace whywait::probe {

/// The sorted results of calling `measure` several times, after one call to warm up.
template <typename Measure>
std::vector<double> repeat(int times, Measure measure) {
  measure();
  std::vector<double> results(times);
  std::generate(results.begin(), results.end(), measure);
  std::sort(results.begin(), results.end());
  return results;
}

template <typename Measure>
double median_of(int times, Measure measure) {
  return repeat(times, measure)[times / 2];
}

}  // namespace whywait::probe
