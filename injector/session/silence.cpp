#include "injector/session/silence.hpp"

#include <algorithm>
#include <utility>

#include "injector/host/clock.hpp"

namespace whywait::injector {

bool Silence::has_lasted(std::int64_t last_work) {
  if (std::exchange(last_work_, last_work) != last_work) {
    since_ = 0;
    reported_ = false;
    return false;
  }
  if (timeout_ == 0 || reported_) return false;
  if (since_ != 0) {
    if (steady_now() - since_ < timeout_) return false;
    const auto any_is = [&](Buffers::Change change) {
      return std::any_of(held_.begin(), held_.end(),
                         [&](const auto& glimpse) { return buffers_.change_since(glimpse) == change; });
    };
    reported_ = any_is(Buffers::Change::None) && !any_is(Buffers::Change::Updated);
    if (reported_) return true;
  }
  held_ = buffers_.glimpse_lent();
  since_ = steady_now();
  return false;
}

}  // namespace whywait::injector
