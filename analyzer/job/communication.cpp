#include "analyzer/job/communication.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "analyzer/analysis/graph/mpi_calls.hpp"
#include "analyzer/analysis/intervals.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/job/channels.hpp"
#include "analyzer/model/communication.hpp"

namespace whywait::job {
namespace {

using analysis::exchange_key;
using model::CallId;
using model::Message;
using model::OpId;
using model::OpKind;
using model::StreamId;
using Group = std::optional<std::uint64_t>;

/// A series with all its calls, before the last are picked.
struct Tally {
  Series series;
  std::vector<Index> keys;
};

class Lister {
 public:
  Lister(const model::Process& process, const analysis::Result& result) : process_(process), steady_(result.steady) {
    mpi_calls_ = analysis::whole_mpi_calls(process, process.calls.ids());
    for (const analysis::MpiCall& call : mpi_calls_) last_pieces_[call.first_piece] = call.last_piece;
    for (const Message& message : process.messages) {
      messages_.emplace(key_of(message, true), &message);
      if (key_of(message, false) != key_of(message, true)) messages_.emplace(key_of(message, false), &message);
    }
  }

  Communication list(analysis::Outlines& outlines) {
    add_operations();
    add_mpi_calls();
    std::erase_if(all_, [](const Tally& tally) { return tally.series.count == 0; });
    std::ranges::stable_sort(all_, std::greater(), [](const Tally& tally) { return tally.series.total_ns; });
    Communication communication;
    for (Tally& tally : all_)
      communication.series.push_back(keep_last(tally, static_cast<Index>(communication.series.size())));
    const auto kept = [&](Index key) {
      const auto found = kept_.find(key);
      return found == kept_.end() ? CallKey{kNone} : found->second;
    };
    communication.channels =
        list_channels(process_, [&](const Message& message, bool posted) { return kept(key_of(message, posted)); });
    for (analysis::Outline& outline : outlines.all) {
      for (Index& source : outline.sources) source = kept(source);
    }
    return communication;
  }

 private:
  Index key_of(const Message& message, bool posted) const {
    if (message.kernel != kNone) return exchange_key(message.kernel);
    const CallId piece = posted ? message.posted : message.completed;
    const auto last = last_pieces_.find(piece);
    return exchange_key(last == last_pieces_.end() ? piece : last->second);
  }

  Group group_of(Index key) const {
    const auto found = messages_.lower_bound(key);
    return found == messages_.end() || found->first != key ? Group() : found->second->communicator;
  }

  bool is_steady(Interval when) const { return steady_.touches({when.start, when.start}); }

  /// Sends and receives go opposite ways, so only the busier way counts for the bus.
  void add_sizes(Series& series, Index key) const {
    std::array<double, 2> ways{};
    const auto [first, last] = messages_.equal_range(key);
    for (auto row = first; row != last; ++row) {
      const Message& message = *row->second;
      series.group_size = message.ranks;
      series.one_to_one = is_one_to_one(message.pattern);
      if (message.bytes && key_of(message, true) == key)
        series.bytes = series.bytes.value_or(0) + static_cast<double>(*message.bytes);
      // What travels between two calls has no time of its own.
      if (const auto bytes = bus_bytes(message); bytes && key_of(message, true) == key_of(message, false))
        ways[message.pattern == model::Pattern::Receive] += *bytes;
    }
    if (const double busier = std::max(ways[0], ways[1]); busier > 0)
      series.bus_bytes = series.bus_bytes.value_or(0) + busier;
  }

  void add(Tally& tally, Index key, Interval when) const {
    Series& series = tally.series;
    ++series.in_trace;
    series.calls.push_back(is_steady(when) ? when : Interval{when.start, when.start});
    tally.keys.push_back(key);
    if (!is_steady(when)) return;
    ++series.count;
    series.total_ns = std::min(model::kMaxTime, series.total_ns + when.length());
    add_sizes(series, key);
  }

  void add_operations() {
    using Key = std::tuple<std::string, Group, StreamId>;  // By stream, so by device and then stream id.
    std::map<Key, Tally> by_name;
    std::map<std::tuple<model::StringId, Group, StreamId>, Tally*> known;
    const model::Operations& ops = process_.ops;
    for (const OpId op : ops.ids()) {
      const bool copies = ops.kind[op] == OpKind::Peer;
      if ((ops.kind[op] != OpKind::Collective && !copies) || ops.is_unfinished(op)) continue;
      const Group group = group_of(exchange_key(op));
      Tally*& tally = known[{ops.name[op], group, ops.stream[op]}];
      if (tally == nullptr) {
        tally = &by_name[{copies ? "peer copy" : analysis::op_name(process_, op), group, ops.stream[op]}];
        const std::string_view library = model::communication_library(process_.strings[ops.name[op]]);
        tally->series.library = copies ? "peer" : library.empty() ? "user" : library;
      }
      add(*tally, exchange_key(op), {ops.start[op], ops.end[op]});
      if (copies && is_steady({ops.start[op], ops.end[op]}))
        tally->series.bus_bytes = tally->series.bytes =
            tally->series.bytes.value_or(0) + static_cast<double>(ops.bytes[op]);
    }
    std::map<std::tuple<std::string, Group, int>, int> lanes;
    for (auto& [key, tally] : by_name) {
      Series& series = tally.series;
      series.name = std::get<std::string>(key);
      series.communicator = std::get<Group>(key);
      series.device = process_.devices[process_.streams[std::get<StreamId>(key)].device].id;
      series.lane = lanes[{series.name, series.communicator, *series.device}]++;
      all_.push_back(std::move(tally));
    }
  }

  void add_mpi_calls() {
    std::map<std::tuple<std::string, std::string, Group>, Tally> by_line;
    std::map<std::tuple<Index, Index, Group>, Tally*> known;
    for (const auto& [call, last_piece, when] : mpi_calls_) {
      const Group group = group_of(exchange_key(last_piece));
      Tally*& tally = known[{process_.calls.api[call], process_.calls.stack[call], group}];
      if (tally == nullptr) tally = &by_line[{process_.api_name(call), analysis::source_label(process_, call), group}];
      add(*tally, exchange_key(last_piece), when);
    }
    for (auto& [key, tally] : by_line) {
      std::tie(tally.series.name, tally.series.where, tally.series.communicator) = key;
      tally.series.library = "mpi";
      all_.push_back(std::move(tally));
    }
  }

  Series keep_last(Tally& tally, Index row) {
    const std::vector<Interval> calls = std::exchange(tally.series.calls, {});
    std::size_t end = row < kSeriesKept && !tally.series.is_peer_copy() ? calls.size() : 0;
    while (end > 0 && !is_steady(calls[end - 1])) --end;
    std::size_t first = end - std::min<std::size_t>(end, kCallsKept);
    while (first < end && !is_steady(calls[first])) ++first;
    tally.series.first = first;
    for (std::size_t at = first; at < end; ++at) {
      if (is_steady(calls[at])) kept_[tally.keys[at]] = row * kCallsKept + static_cast<Index>(at - first);
      tally.series.calls.push_back(calls[at]);
    }
    tally.series.calls.shrink_to_fit();
    return std::move(tally.series);
  }

  const model::Process& process_;
  const analysis::IntervalSet steady_;
  std::vector<analysis::MpiCall> mpi_calls_;
  std::unordered_map<CallId, CallId> last_pieces_;
  std::multimap<Index, const Message*> messages_;  // This and the next by the key of an exchange.
  std::unordered_map<Index, CallKey> kept_;
  std::vector<Tally> all_;
};

}  // namespace

Communication list_communication(const model::Process& process, analysis::Result& result) {
  return Lister(process, result).list(result.outlines);
}

}  // namespace whywait::job
