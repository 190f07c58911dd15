#pragma once

#include <array>
#include <optional>
#include <string>

#include "analyzer/import/import.hpp"

namespace whywait::import::kineto {

/// The numbers that are read from an event, its "args", a device's properties or "distributedInfo".
enum class Field : std::uint8_t {
  Start,  // These two are in nanoseconds.
  Duration,
  Pid,
  Tid,
  Device,
  Context,
  Stream,
  Correlation,
  Bytes,
  Registers,
  SharedBytes,
  CallbackId,
  Event,
  Record,
  RecordStream,
  Id,
  ComputeMajor,
  ComputeMinor,
  ThreadsPerSm,
  RegistersPerSm,
  SharedBytesPerSm,
  Sms,
  Rank,
  WorldSize,
  BaseTime,
  StoppedEarly,  // From the profiler's log.
  ElementsIn,
  ElementsOut,
  GroupSize,
  Peer,
  Sequence,
  Channel,
  ChannelType,
  Priority,
  HasSchema,  // These tell only that a key is there.
  HasDevices,
  HasHighResolutionTicks,
  HasProcesses,
  HasVerdicts,
  HasBudgets,
  GridX,
  GridY,
  GridZ,
  BlockX,
  BlockY,
  BlockZ,
};
inline constexpr std::size_t kFields = static_cast<std::size_t>(Field::BlockZ) + 1;

/// A JSON object, flattened.
class Record {
 public:
  std::string phase, category, name;
  std::string label;  // args.name
  std::string collective, element_type, group_name, group_ranks;

  std::optional<std::int64_t> operator[](Field field) const {
    const auto slot = static_cast<std::size_t>(field);
    return (present_ >> slot & 1) != 0 ? std::optional(numbers_[slot]) : std::nullopt;
  }

  void set(Field field, std::int64_t value) {
    const auto slot = static_cast<std::size_t>(field);
    numbers_[slot] = value;
    present_ |= std::uint64_t{1} << slot;
  }

  void clear() {
    for (std::string* text : {&phase, &category, &name, &label, &collective, &element_type, &group_name, &group_ranks})
      text->clear();
    present_ = 0;
  }

 private:
  std::array<std::int64_t, kFields> numbers_{};
  std::uint64_t present_ = 0;
};

struct Visitor {
  std::function<void(const Record&)> device;
  /// Without it, parsing stops once the events have shown themselves to be Kineto's.
  std::function<void(const Record&)> event;
};

/// Streams through a trace, plain or gzipped, and returns its top-level fields: rank, world size, base time, and the
/// host's name as `name`.
Record parse_trace(const std::string& path, const Visitor& visitor, const Progress& progress);

/// The rank and world size, where they follow the events.
Record find_late_rank(const std::string& path);

/// A decimal number times 10^shift, rounded to an integer without passing through a double. Nothing if it is not a
/// number or does not fit.
std::optional<std::int64_t> scaled_decimal(std::string_view text, int shift);

}  // namespace whywait::import::kineto
