#include "injector/store/window_borders.hpp"

#include <algorithm>
#include <iterator>

namespace whywait::injector {

void WindowBorders::add_window_end(std::int64_t time) {
  if (!ends_.empty() && time <= ends_.back()) return;
  ends_.push_back(time);
  logged_.emplace_back();
}

void WindowBorders::add_logged_call(std::int64_t start, std::int64_t correlation) {
  Logged& logged = logged_[std::lower_bound(ends_.begin(), ends_.end(), start) - ends_.begin()];
  logged.lowest = std::min(logged.lowest, correlation);
  logged.highest = std::max(logged.highest, correlation);
}

bool WindowBorders::is_inside(std::int64_t correlation) const {
  const auto next = borders_.upper_bound(correlation);
  const auto spans = [&](const Logged& logged) {
    return logged.lowest <= correlation && correlation <= logged.highest;
  };
  return next == borders_.begin() || std::prev(next)->second || std::any_of(logged_.begin(), logged_.end(), spans);
}

}  // namespace whywait::injector
