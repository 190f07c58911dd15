#include "analyzer/job/communication.hpp"

#include <algorithm>
#include <map>

#include "analyzer/analysis/intervals.hpp"
#include "analyzer/analysis/naming.hpp"

namespace whywait::job {
namespace {

using model::CallId;
using model::Index;
using model::kNone;
using model::OpId;
using model::StreamId;
using model::Table;
using model::ThreadId;

void tally(Series& series, Interval when, const analysis::IntervalSet& steady) {
  const std::uint64_t ordinal = series.in_trace++;
  if (!steady.touches({when.start, when.start})) return;
  ++series.count;
  series.total_ns = std::min(model::kMaxTime, series.total_ns + when.length());
  if (series.calls.empty()) series.first = ordinal;
  // A gap in the numbering would pair the wrong calls, so those between steady stretches hold their places.
  if (ordinal - series.first >= kCallsKept) return;
  series.calls.resize(ordinal - series.first, {when.start, when.start});
  series.calls.push_back(when);
}

void add_kernels(const model::Process& process, const analysis::IntervalSet& steady, std::vector<Series>& all) {
  std::map<std::pair<std::string, StreamId>, Series> by_name;  // And by stream, so by device and then stream id.
  std::map<std::pair<model::StringId, StreamId>, Series*> known;
  const model::Operations& ops = process.ops;
  for (const OpId op : ops.ids()) {
    if (ops.kind[op] != model::OpKind::Collective || (ops.flags[op] & model::kUnfinished) != 0) continue;
    Series*& series = known[{ops.name[op], ops.stream[op]}];
    if (series == nullptr) series = &by_name[{analysis::op_name(process, op), ops.stream[op]}];
    tally(*series, {ops.start[op], ops.end[op]}, steady);
  }
  std::map<std::pair<std::string, int>, int> lanes;
  for (auto& [key, series] : by_name) {
    series.name = key.first;
    series.device = process.devices[process.streams[key.second].device].id;
    series.lane = lanes[{series.name, *series.device}]++;
    all.push_back(std::move(series));
  }
}

struct MpiCall {
  CallId first_piece = kNone;
  Interval when;
};

/// Joins the pieces into which the model cuts an MPI call around the CUDA calls inside it.
std::vector<MpiCall> whole_mpi_calls(const model::Process& process) {
  const model::Calls& calls = process.calls;
  std::vector<MpiCall> whole;
  Table<ThreadId, std::optional<std::size_t>> open(process.threads.size());
  Table<ThreadId, bool> interrupted(process.threads.size());
  for (const CallId call : calls.ids()) {
    const ThreadId thread = calls.thread[call];
    const bool inside = (calls.flags[call] & model::kInsideMpi) != 0;
    const bool is_mpi = process.api_kind(call) == model::ApiKind::Mpi;
    MpiCall* last = open[thread] ? &whole[*open[thread]] : nullptr;
    const bool adjoins = last != nullptr && calls.start[call] <= last->when.end;
    if (adjoins && (is_mpi ? interrupted[thread] && calls.api[call] == calls.api[last->first_piece] : inside)) {
      last->when.end = calls.end[call];
    } else if (is_mpi) {
      open[thread] = whole.size();
      whole.push_back({call, {calls.start[call], calls.end[call]}});
    }
    interrupted[thread] = !is_mpi;
  }
  return whole;
}

void add_mpi_calls(const model::Process& process, const analysis::IntervalSet& steady, std::vector<Series>& all) {
  std::map<std::pair<std::string, std::string>, Series> by_line;
  std::map<std::pair<Index, Index>, Series*> known;
  for (const auto& [call, when] : whole_mpi_calls(process)) {
    Series*& series = known[{process.calls.api[call], process.calls.stack[call]}];
    if (series == nullptr) series = &by_line[{process.api_name(call), analysis::source_label(process, call)}];
    tally(*series, when, steady);
  }
  for (auto& [key, series] : by_line) {
    std::tie(series.name, series.where) = key;
    all.push_back(std::move(series));
  }
}

}  // namespace

std::vector<Series> list_communication(const model::Process& process, const analysis::Result& result) {
  const analysis::IntervalSet steady(result.steady);
  std::vector<Series> all;
  add_kernels(process, steady, all);
  add_mpi_calls(process, steady, all);
  std::erase_if(all, [](const Series& series) { return series.count == 0; });
  std::stable_sort(all.begin(), all.end(), [](const Series& a, const Series& b) { return a.total_ns > b.total_ns; });
  for (std::size_t row = kSeriesKept; row < all.size(); ++row) all[row].calls = std::vector<Interval>();
  return all;
}

}  // namespace whywait::job
