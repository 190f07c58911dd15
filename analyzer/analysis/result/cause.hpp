#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "analyzer/model/process.hpp"

namespace whywait::analysis {

using model::CallId;
using model::IdRange;
using model::Index;
using model::Interval;
using model::kNone;
using model::OpId;
using model::StreamId;
using model::Table;
using model::ThreadId;
using model::Time;

enum class Cause : std::uint8_t {
  // Issued late.
  HostSync,
  PageableCopy,
  Allocation,
  ModuleLoad,
  QueueFull,
  DriverLock,
  LaunchOverhead,
  SmallCopies,
  HostWork,
  // Not ready.
  StreamOrder,
  EventWait,
  DefaultStream,
  // Ready, but held.
  SharedChannel,
  CopyEngine,
  SmCapacity,
  ContextSwitch,
  // None of these.
  Dispatch,
  Tracer,
  HostCallback,
  PageFaults,
  Unknown,
  // What a stall is charged to when only plain stream order leads to a running operation.
  Copying,
  Collective,
  // Only findings have these: nothing waits because a copy is needless, or a kernel slow.
  RedundantCopy,
  Interference,
};
inline constexpr std::size_t kCauses = 25;

/// A value for each enumerator.
template <typename Key, typename Value, std::size_t Size>
struct EnumArray {
  std::array<Value, Size> values{};

  Value& operator[](Key key) { return values[static_cast<std::size_t>(key)]; }
  const Value& operator[](Key key) const { return values[static_cast<std::size_t>(key)]; }
};

using CauseTimes = EnumArray<Cause, Time, kCauses>;

inline Cause largest_cause(const CauseTimes& times) {
  return static_cast<Cause>(std::max_element(times.values.begin(), times.values.end()) - times.values.begin());
}

inline constexpr std::array<Cause, kCauses> kAllCauses = [] {
  std::array<Cause, kCauses> all{};
  for (std::size_t cause = 0; cause < kCauses; ++cause) all[cause] = static_cast<Cause>(cause);
  return all;
}();

constexpr bool is_hold(Cause cause) { return cause >= Cause::SharedChannel && cause <= Cause::ContextSwitch; }

/// As in the JSON result: "host_sync".
std::string_view cause_key(Cause cause);
std::optional<Cause> cause_from_key(std::string_view key);
/// A few words that complete "waited for ...".
std::string_view cause_meaning(Cause cause);

}  // namespace whywait::analysis
