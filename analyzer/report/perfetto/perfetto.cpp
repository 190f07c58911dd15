#include "analyzer/report/perfetto/perfetto.hpp"

#include <algorithm>
#include <map>

#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/report/job_phrases.hpp"
#include "analyzer/report/perfetto/events.hpp"
#include "analyzer/report/phrases.hpp"

namespace whywait::report {
namespace {

using model::Index;
using model::kNone;
using model::Time;

/// Writes one process: its host, and each of its GPUs, as a group of tracks.
class ProcessExport {
 public:
  ProcessExport(JsonWriter& json, TraceEvents& events, const analysis::Result& result, const Timeline& timeline)
      : json_(json), events_(events), result_(result), timeline_(timeline) {}

  void write(std::vector<std::string> warnings) {
    write_findings(std::move(warnings));
    for (const Lane& lane : timeline_.lanes) add_tracks(lane);
    for (const PlacedRow& row : rows_) write_slices(row);
    for (const PlacedRow& row : rows_) {
      if (row.kind == LaneKind::Stream) write_flows(row);
    }
    write_counters();
  }

 private:
  struct PlacedRow {
    LaneKind kind;
    Track track;
    const Lane::Row* slices;
  };
  struct PlacedSlice {
    Track track;
    const Slice* slice;
  };

  const Label& label(const Slice& slice) const { return timeline_.labels.rows[slice.label]; }
  const std::string& text(model::StringId id) const { return timeline_.labels.texts[id]; }

  int group(const std::string& name) {
    const auto [entry, added] = groups_.try_emplace(name);
    if (added) entry->second = events_.add_process(format("{}: {}", process_title(result_), name));
    return entry->second;
  }

  void write_findings(std::vector<std::string> warnings) {
    const Track verdict = events_.add_track(group("Report"), "verdict");
    events_.slice(verdict, "report", printable(result_.verdict.text()), timeline_.span,
                  [&] { json_.field("window", printable(pace_text(result_))); });
    const auto remark = [&](std::string_view track, const std::string& sentence) {
      events_.slice(events_.add_track(verdict.pid, track), "report", printable(sentence), timeline_.span, [] {});
    };
    for (std::string& warning : all_warnings(result_)) warnings.push_back(std::move(warning));
    for (const std::string& warning : warnings) remark("warning", warning);
    for (const std::string& sentence : timeline_.left_out) remark("left out", sentence);
    for (const analysis::Finding& finding : result_.findings) {
      const Track track = events_.add_track(verdict.pid, format("finding {}", finding.number));
      events_.slice(track, "finding", printable(finding.fix), finding.worst.when, [&] {
        json_.field("cause", cause_key(finding.cause));
        json_.field("diagnosis", printable(finding.diagnosis));
        json_.field("predicted",
                    printable(change_text(result_, finding.predicted_ns + finding.gain_ns, finding.predicted_ns)));
        json_.field("safety", safety_key(finding.safety));
        json_.field("conditional", finding.conditional());
        if (!finding.assumes.empty()) json_.field("assumes", printable(finding.assumes));
      });
    }
  }

  void add_tracks(const Lane& lane) {
    const std::string name = lane.note.empty() ? lane.name : format("{} {}", lane.name, lane.note);
    for (std::size_t row = 0; row < lane.rows.size(); ++row) {
      const Track track = events_.add_track(group(lane.group), row == 0 ? name : format("{}, row {}", name, row + 1));
      rows_.push_back({lane.kind, track, &lane.rows[row]});
      if (lane.kind != LaneKind::Calls && lane.kind != LaneKind::Stream) continue;
      for (const Slice& slice : lane.rows[row]) {
        if (label(slice).look != Look::Wait) items_.try_emplace(slice.item, PlacedSlice{track, &slice});
      }
    }
  }

  void write_item(std::string_view key, Index item) {
    const auto found = items_.find(item);
    if (found == items_.end()) return;
    const Label& other = label(*found->second.slice);
    json_.field(key, other.source == 0 ? text(other.name) : format("{} ({})", text(other.name), text(other.source)));
  }

  void write_slices(const PlacedRow& row) {
    for (const Slice& slice : *row.slices) {
      const Label& own = label(slice);
      // Each has a category of its own, so that a query counts no operation or wait twice.
      const std::string_view category = row.kind == LaneKind::Engine     ? "engine"
                                        : row.kind == LaneKind::Stalls   ? "stall"
                                        : row.kind == LaneKind::HostCode ? "host_time"
                                                                         : look_key(own.look);
      events_.slice(row.track, category, text(own.name), slice.when, [&] {
        if (own.source != 0) json_.field("source", text(own.source));
        if (own.facts != 0) json_.field("details", text(own.facts));
        if (is_operation(own.look) && slice.item != kNone) json_.field("id", analysis::op_id(model::OpId(slice.item)));
        if (own.cause) json_.field("cause", cause_key(*own.cause));
        if (own.look != Look::Wait) return;
        write_item("waiter", slice.item);
        write_item("waited_for", slice.link);
      });
    }
  }

  void write_flows(const PlacedRow& row) {
    for (const Slice& slice : *row.slices) {
      const auto call = is_operation(label(slice).look) ? items_.find(slice.link) : items_.end();
      // A flow cannot run backwards, as it would where the GPU's clock is ahead of the host's.
      if (call != items_.end() && call->second.slice->when.start <= slice.when.start)
        events_.flow(call->second.track, call->second.slice->when.start, row.track, slice.when.start);
    }
  }

  /// How many operations each engine is running.
  void write_counters() {
    std::map<std::pair<int, Look>, std::vector<std::pair<Time, int>>> engines;
    for (const PlacedRow& row : rows_) {
      if (row.kind != LaneKind::Stream) continue;
      for (const Slice& slice : *row.slices) {
        if (!is_operation(label(slice).look)) continue;
        auto& steps = engines[{row.track.pid, label(slice).look}];
        steps.insert(steps.end(), {{slice.when.start, 1}, {slice.when.end, -1}});
      }
    }
    for (auto& [engine, steps] : engines) {
      std::sort(steps.begin(), steps.end());
      int running = 0;
      for (std::size_t at = 0; at < steps.size(); ++at) {
        running += steps[at].second;
        if (at + 1 == steps.size() || steps[at + 1].first != steps[at].first)
          events_.counter(engine.first, look_key(engine.second), steps[at].first, running);
      }
    }
  }

  JsonWriter& json_;
  TraceEvents& events_;
  const analysis::Result& result_;
  const Timeline& timeline_;
  std::map<std::string, int> groups_;
  std::vector<PlacedRow> rows_;
  std::unordered_map<Index, PlacedSlice> items_;
};

/// Processes of one run and host share a clock. Each host's first starts at zero, since hosts' clocks may disagree.
Time clock_offset(const job::Job& job, const analysis::Result& result) {
  if (!job.one_run || !result.origin_ns) return 0;
  Time first = *result.origin_ns;
  for (const job::Member& member : job.members) {
    if (member.result.identity.host == result.identity.host)
      first = std::min(first, member.result.origin_ns.value_or(first));
  }
  return static_cast<Time>(
      std::min<std::uint64_t>(static_cast<std::uint64_t>(*result.origin_ns) - first, model::kMaxTime));
}

}  // namespace

std::string perfetto_trace(const job::Job& job, const std::vector<Timeline>& timelines) {
  JsonWriter json(false);
  TraceEvents events(json);
  json.object([&] {
    json.key("traceEvents").array(job.members, [&](const job::Member& member) {
      events.set_offset(clock_offset(job, member.result));
      const std::size_t index = &member - job.members.data();
      ProcessExport(json, events, member.result, timelines[index])
          .write(index == 0 ? job_warnings(job) : std::vector<std::string>{});
    });
    json.field("displayTimeUnit", "ns");
    json.key("otherData").object([&] {
      json.key("warnings").array(job_warnings(job));
      json.key("notes").array(job.notes);
    });
  });
  return json.take();
}

}  // namespace whywait::report
