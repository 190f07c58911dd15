#pragma once

#include "analyzer/model/basics.hpp"
#include "analyzer/report/json/writer.hpp"

namespace whywait::report {

/// A row of the viewer. Both numbers are made up, so that they are unique across hosts and give the order.
struct Track {
  int pid = 0;
  int tid = 0;
};

/// Writes the elements of "traceEvents".
class TraceEvents {
 public:
  explicit TraceEvents(JsonWriter& json) : json_(json) {}

  /// From now on events are not kept but counted, with ids and times as long as they get in a large job.
  void only_measure();
  std::uint64_t measured_bytes() { return measured_bytes_ += json_.discard(); }

  /// Added to every time from now on.
  void set_offset(model::Time offset) { offset_ = offset; }

  /// Starts a group of tracks, and gives its pid.
  int add_process(std::string_view name);
  Track add_track(int pid, std::string_view name);

  /// `arguments` writes fields. The slices of one track must not overlap.
  template <typename Arguments>
  void slice(Track track, std::string_view category, std::string_view name, model::Interval when, Arguments arguments) {
    json_.object([&] {
      head("X", track, name, when.start);
      json_.field("dur", microseconds(when.length()));
      json_.field("cat", category);
      json_.key("args").object(arguments);
    });
  }

  /// An arrow between the slices that start at these moments, which must have been written already.
  void flow(Track from, model::Time start, Track to, model::Time end);
  void counter(int pid, std::string_view name, model::Time moment, int value);

 private:
  static double microseconds(model::Time time) { return static_cast<double>(time) / 1000; }
  void head(std::string_view phase, Track track, std::string_view name, model::Time moment);
  void describe(Track track, std::string_view kind, std::string_view name, int order);

  JsonWriter& json_;
  model::Time offset_ = 0;
  int last_id_ = 0;
  std::uint64_t last_flow_ = 0;
  bool measuring_ = false;
  std::uint64_t measured_bytes_ = 0;
};

}  // namespace whywait::report
