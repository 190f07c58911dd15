#include "analyzer/job/member.hpp"

#include <map>
#include <set>

#include "analyzer/analysis/intervals.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/interner.hpp"
#include "analyzer/model/side_by_side.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::job {
namespace {

using analysis::share_of;
using model::ApiKind;
using model::CallId;
using model::OpId;

Time measure_pauses(const analysis::Result& result, const analysis::IntervalSet& window) {
  if (!result.iterations || result.iterations->spans.empty()) return 0;
  const analysis::IntervalSet iterations(result.iterations->spans);
  return std::max<Time>(0, window.within(iterations.hull()) - iterations.length());
}

bool can_block(ApiKind kind) {
  return kind == ApiKind::Copy || kind == ApiKind::Free || (kind >= ApiKind::EventSync && kind <= ApiKind::StreamQuery);
}

std::vector<analysis::Place> list_possible_blockers(const model::Process& process) {
  std::map<std::pair<Index, Index>, CallId> examples;
  const auto add = [&](CallId call) {
    examples.try_emplace({process.calls.stack[call], process.calls.api[call]}, call);
  };
  for (const CallId call : process.calls.ids()) {
    if (can_block(process.api_kind(call))) add(call);
  }
  for (const OpId op : process.ops.ids()) {
    if (process.ops.memory[op] == model::MemoryKind::Pageable && process.ops.call[op] != model::kNone)
      add(process.ops.call[op]);
  }
  std::set<std::tuple<std::string, std::uint32_t, std::string, std::string>> seen;
  std::vector<analysis::Place> places;
  for (const auto& [key, call] : examples) {
    const analysis::Place place = analysis::place_of(process, call);
    if (seen.emplace(place.file, place.line, place.function, place.api).second)
      places.push_back({.file = place.file, .line = place.line, .function = place.function, .api = place.api});
  }
  return places;
}

std::vector<Occupation> list_occupations(const model::Process& process, const analysis::Result& result) {
  constexpr std::size_t kKept = 16;  // Of each kind.
  const analysis::IntervalSet steady(result.steady);
  model::KeyedRows<1, std::pair<Time, OpId>> by_name;  // With its longest.
  for (const OpId op : process.ops.ids()) {
    if (process.ops.kind[op] != model::OpKind::Compute ||
        !steady.touches({process.ops.start[op], process.ops.start[op]}))
      continue;
    auto& [time, longest] = by_name[{process.ops.name[op]}];
    time = std::min(model::kMaxTime, time + process.ops.duration(op));
    if (longest == model::kNone || process.ops.duration(op) > process.ops.duration(longest)) longest = op;
  }
  std::vector<std::pair<Time, OpId>>& kernels = by_name.values();
  std::sort(kernels.begin(), kernels.end(), std::greater());
  std::vector<Occupation> all;
  for (const auto& [time, op] : kernels) {
    if (all.size() == kKept) break;
    const CallId call = process.ops.call[op];
    all.push_back({call == kNone ? analysis::Place{} : analysis::place_of(process, call, op),
                   analysis::op_name(process, op), "", time});
  }
  for (std::size_t at = 0; result.host_time && at < std::min(kKept, result.host_time->size()); ++at) {
    const analysis::HostTime& row = (*result.host_time)[at];
    all.push_back({row.place, "", std::string(analysis::state_key(row.state)), row.exposed_ns});
  }
  return all;
}

template <typename TimeOf>
double series_share(const Member& member, std::optional<int> device, TimeOf time_of) {
  double time = 0, all = 0;
  for (const Series& series : member.communication.series) {
    const double weight = !series.device || series.device == device ? 1
                          : device                                  ? 0
                                                                    : share_of(1, member.result.devices.size());
    time += weight * time_of(series);
    all += weight * static_cast<double>(series.total_ns);
  }
  // Calls on several streams and threads run at once.
  return share_of(time, std::max(all, static_cast<double>(member.result.steady_ns)));
}

}  // namespace

Member make_member(const model::Process& process, analysis::Result result) {
  const analysis::IntervalSet window(result.window);
  Member member{.pace = measure_pace(result), .pauses_ns = measure_pauses(result, window)};
  model::side_by_side(process.ops.size(), {[&] { member.occupations = list_occupations(process, result); },
                                           [&] { member.communication = list_communication(process, result); },
                                           [&] { member.possible_blockers = list_possible_blockers(process); }});
  member.result = std::move(result);
  return member;
}

std::string member_name(const Member& member) {
  const model::Identity& identity = member.result.identity;
  if (identity.rank) return format("rank {}", *identity.rank);
  return identity.pid ? format("pid {}", *identity.pid) : identity.path.substr(identity.path.rfind('/') + 1);
}

std::set<std::string> gpu_models(const std::vector<Member>& members) {
  std::set<std::string> names;
  for (const Member& member : members) {
    for (const analysis::DeviceResult& device : member.result.devices) names.insert(device.properties.name);
  }
  return names;
}

int count_phases(const analysis::Result& result) {
  int count = 0;
  for (const analysis::Phase& phase : result.phases) count = std::max(count, phase.number);
  return count;
}

int judged_phase(const analysis::Result& result) {
  const auto judged =
      std::find_if(result.phases.begin(), result.phases.end(), [](auto& phase) { return phase.judged; });
  return judged == result.phases.end() ? 0 : judged->number;
}

double stall_share(const Member& member, const analysis::DeviceResult& device, analysis::Cause cause) {
  return share_of(device.steady.stalls_ns[cause], member.result.steady_ns);
}

double kernel_share(const Member& member, const analysis::DeviceResult& device) {
  double stalled = 0;
  for (const analysis::Cause cause : analysis::kAllCauses) stalled += stall_share(member, device, cause);
  return std::max(0.0, 1 - stalled);
}

double communication_share(const Member& member, std::optional<int> device) {
  return series_share(member, device, [](const Series& series) { return static_cast<double>(series.total_ns); });
}

std::optional<double> waiting_share(const Member& member, std::optional<int> device) {
  const auto is_split = [](const Series& series) { return series.waiting_ns.has_value(); };
  if (std::none_of(member.communication.series.begin(), member.communication.series.end(), is_split))
    return std::nullopt;
  return series_share(member, device,
                      [](const Series& series) { return static_cast<double>(series.waiting_ns.value_or(0)); });
}

double transfer_share(const Member& member) { return communication_share(member) - waiting_share(member).value_or(0); }

double mpi_share(const Member& member) {
  double share = 0;
  for (const Series& series : member.communication.series) {
    if (!series.device) share += share_of(series.total_ns, member.result.steady_ns);
  }
  return share;
}

}  // namespace whywait::job
