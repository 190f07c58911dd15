#include "analyzer/report/perfetto/events.hpp"

#include "analyzer/model/text.hpp"

namespace whywait::report {

void TraceEvents::only_measure() {
  measuring_ = true;
  last_flow_ = last_id_ = 1'000'000;
  offset_ = 10'000'000'000'000'000;
}

int TraceEvents::add_process(std::string_view name) {
  const int pid = ++last_id_;
  describe({pid, pid}, "process", name, pid);
  return pid;
}

Track TraceEvents::add_track(int pid, std::string_view name) {
  const Track track{pid, ++last_id_};
  describe(track, "thread", name, track.tid);
  return track;
}

void TraceEvents::flow(Track from, model::Time start, Track to, model::Time end) {
  ++last_flow_;
  for (const bool last : {false, true}) {
    json_.object([&] {
      head(last ? "f" : "s", last ? to : from, "launch", last ? end : start);
      json_.field("cat", "launch");
      json_.field("id", last_flow_);
      if (last) json_.field("bp", "e");  // Binds to the enclosing slice, rather than the next.
    });
  }
}

void TraceEvents::counter(int pid, std::string_view name, model::Time moment, int value) {
  json_.object([&] {
    head("C", {pid, pid}, name, moment);
    json_.key("args").object([&] { json_.field("running", value); });
  });
}

void TraceEvents::head(std::string_view phase, Track track, std::string_view name, model::Time moment) {
  if (measuring_) measured_bytes();
  json_.field("ph", phase);
  json_.field("pid", track.pid);
  json_.field("tid", track.tid);
  json_.field("name", name);
  json_.field("ts", microseconds(moment + offset_));
}

void TraceEvents::describe(Track track, std::string_view kind, std::string_view name, int order) {
  json_.object([&] {
    head("M", track, format("{}_name", kind), -offset_);
    json_.key("args").object([&] { json_.field("name", printable(name)); });
  });
  json_.object([&] {
    head("M", track, format("{}_sort_index", kind), -offset_);
    json_.key("args").object([&] { json_.field("sort_index", order); });
  });
}

}  // namespace whywait::report
