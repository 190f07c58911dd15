#include "analyzer/report/perfetto/perfetto.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "analyzer/analysis/naming.hpp"
#include "analyzer/job/clocks.hpp"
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

PerfettoPart measured(const analysis::Result& result, Timeline timeline) {
  JsonWriter json(false);
  TraceEvents events(json);
  events.only_measure();
  json.list([&] { ProcessExport(json, events, result, timeline).write({}); });
  return {std::move(timeline), events.measured_bytes()};
}

/// For a trace of which even single moments are too much, as with very many streams or very long names.
PerfettoPart thinned(const analysis::Result& result, PerfettoPart part, std::uint64_t most_bytes) {
  std::uint64_t all = 0;
  for (const Lane& lane : part.timeline.lanes) {
    for (const Lane::Row& row : lane.rows) all += row.size();
  }
  part.timeline.left_out.emplace_back();
  for (std::uint64_t kept = all / 2;; kept /= 2) {
    std::uint64_t room = kept;
    for (Lane& lane : part.timeline.lanes) {
      for (Lane::Row& row : lane.rows) {
        row.resize(std::min<std::uint64_t>(row.size(), room));
        room -= row.size();
      }
      std::erase_if(lane.rows, [](const Lane::Row& row) { return row.empty(); });
    }
    part.timeline.left_out.back() =
        format("Of the {} in those stretches, only the first {} fit.", count_text(all, "slice"), number_text(kept));
    part = measured(result, std::move(part.timeline));
    if (part.bytes <= most_bytes || kept == 0) return part;
  }
}

/// Processes of one run and host share a clock. Each host's first starts at zero, since hosts' clocks may disagree.
Time host_offset(const job::Job& job, const analysis::Result& result) {
  if (!job.one_run || !result.origin_ns) return 0;
  Time first = *result.origin_ns;
  for (const job::Member& member : job.members) {
    if (member.result.identity.host == result.identity.host)
      first = std::min(first, member.result.origin_ns.value_or(first));
  }
  return static_cast<Time>(
      std::min<std::uint64_t>(static_cast<std::uint64_t>(*result.origin_ns) - first, model::kMaxTime));
}

/// Ranks that communicate are put on the clock that their messages show, as it stands in the middle of their windows.
std::vector<Time> clock_offsets(const job::Job& job) {
  std::vector<Time> offsets;
  for (const job::Member& member : job.members) offsets.push_back(host_offset(job, member.result));
  if (!job.clocks) return offsets;
  for (Index member = 0; member < offsets.size(); ++member) {
    const Index origin = job.clocks->origin_of(member);
    const std::vector<model::Interval>& window = job.members[member].result.window;
    if (origin == member || window.empty()) continue;
    const Time middle = std::midpoint(window.front().start, window.back().end);
    const double ahead = job.clocks->common(member, middle) - static_cast<double>(middle);
    offsets[member] = offsets[origin] + std::llround(std::clamp<double>(ahead, -model::kMaxTime, model::kMaxTime));
  }
  const Time first = *std::ranges::min_element(offsets);
  for (Time& offset : offsets) offset = std::min(offset - first, model::kMaxTime);
  return offsets;
}

}  // namespace

PerfettoPart perfetto_part(const model::Process& process, const analysis::Result& result,
                           const analysis::Detail& detail, std::uint64_t most_bytes) {
  // An operation brings its waits, a stall, a flow and counters, and each repeats its names. So one item takes from
  // 130 bytes to any number, and only writing tells how many.
  constexpr std::uint64_t kTrialItems = 20'000, kFewestBytesPerItem = 100;
  const std::uint64_t all = std::uint64_t{process.ops.size()} + process.calls.size() + process.ranges.size();
  std::uint64_t items = std::min({all, kTrialItems, most_bytes / kFewestBytesPerItem});
  double caution = 0.97;
  for (bool is_trial = items < all;; is_trial = false) {
    PerfettoPart part = measured(result, make_timeline(process, result, detail, items));
    const double room = static_cast<double>(most_bytes) / static_cast<double>(part.bytes);
    if (room >= 1 && !is_trial) return part;
    if (room < 1 && items == 0) return thinned(result, std::move(part), most_bytes);
    const double fitting = static_cast<double>(items) * room;
    items = room >= 1 && fitting >= static_cast<double>(all) ? all : static_cast<std::uint64_t>(caution * fitting);
    caution *= caution;  // Where the count hardly matters, small steps would take long to show that.
  }
}

std::string perfetto_trace(const job::Job& job, const std::vector<PerfettoPart>& parts) {
  const std::vector<Time> offsets = clock_offsets(job);
  JsonWriter json(false);
  TraceEvents events(json);
  json.object([&] {
    json.key("traceEvents").array(job.members, [&](const job::Member& member) {
      const std::size_t index = &member - job.members.data();
      events.set_offset(offsets[index]);
      ProcessExport(json, events, member.result, parts[index].timeline)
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
