#pragma once

#include "analyzer/analysis/result/place.hpp"

namespace whywait::analysis {

/// Time outside CUDA that the GPU waited for, at one line and in one state.
struct HostTime {
  Place place;
  model::HostState state = model::HostState::Running;
  Time exposed_ns = 0;
  std::string inside;            // The function that it calls and that takes most of that; may be empty.
  std::string blocked_in;        // The system call; may be empty.
  std::optional<Place> follows;  // Where its line is only that of the next call: the call before.

  bool names_function() const { return !follows && place.line != 0 && !place.function.empty(); }
};

/// As in the JSON result: "sleeping".
inline std::string_view state_key(model::HostState state) {
  constexpr EnumArray<model::HostState, std::string_view, model::kHostStates> kKeys{
      {"running", "sleeping", "reading", "writing", "waiting", "lock", "gil", "gc", "blocked"}};
  return kKeys[state];
}

/// When the GPU waited for a row of Result::host_time.
struct HostSlice {
  Interval when;
  Index row = 0;
  OpId waiter = kNone;
};

}  // namespace whywait::analysis
