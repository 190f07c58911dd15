// A process's channels and outlines, which the results of its peers are matched and replayed with.
#include <charconv>
#include <climits>
#include <cmath>

#include "analyzer/report/json/communication_json.hpp"

namespace whywait::report {
namespace {

using analysis::Outline;
using job::Channel;
using model::Index;
using model::kNone;

/// Whole numbers in one text, which is a tenth the size of an indented array. -1 is none.
class NumberText {
 public:
  template <typename... Numbers>
  void add(Numbers... numbers) {
    ((text += std::to_string(static_cast<std::int64_t>(numbers)) + ' '), ...);
  }
  std::string text;
};

class NumberReader {
 public:
  explicit NumberReader(const JsonValue& from) : from_(from), text_(from.text()) {}

  bool more() const { return at_ < text_.size(); }
  /// From `least` up to, but not including, `end`.
  std::int64_t next(std::int64_t end = model::kMaxTime, std::int64_t least = 0) {
    std::int64_t number = 0;
    const auto [stop, error] =
        std::from_chars(text_.data() + std::min(at_, text_.size()), text_.data() + text_.size(), number);
    if (error != std::errc() || number < least || number >= end) from_.refuse("is not as whywait wrote it");
    at_ = stop - text_.data() + 1;
    return number;
  }
  Index index(std::size_t end) { return static_cast<Index>(next(static_cast<std::int64_t>(end))); }
  job::CallKey call(const job::Communication& communication) {
    const auto key = static_cast<job::CallKey>(next(INT_MAX, -1));
    if (key != kNone && !communication.has_call(key)) from_.refuse("names a call that is not there");
    return key;
  }

 private:
  const JsonValue from_;
  const std::string text_;
  std::size_t at_ = 0;
};

void write_channel(JsonWriter& json, const Channel& channel) {
  json.object([&] {
    json.field("communicator", communicator_text(channel.name.communicator));
    NumberText head, parts;
    head.add(channel.name.mpi, channel.name.source, channel.name.destination, channel.name.tag,
             channel.ranks.value_or(0), channel.numbered, channel.first, channel.total);
    for (const Channel::Part& part : channel.parts)
      parts.add(static_cast<int>(part.posted), static_cast<int>(part.completed), part.pattern, part.role,
                part.bytes.value_or(-1));
    json.field("head", head.text);
    json.field("parts", parts.text);
  });
}

Channel read_channel(const JsonValue& from, const job::Communication& communication) {
  NumberReader head(from["head"]), parts(from["parts"]);
  const auto small = [&] { return static_cast<int>(head.next(std::int64_t{INT_MAX} + 1, -1)); };
  Channel channel{
      .name = {read_communicator(from["communicator"]).value_or(0), head.next(2) != 0, small(), small(), small()}};
  if (const int ranks = small(); ranks > 0) channel.ranks = ranks;
  channel.numbered = head.next(2) != 0;
  channel.first = head.next(model::kMaxTime + 2);
  channel.total = head.next(model::kMaxTime + 2);
  while (parts.more()) {
    Channel::Part& part = channel.parts.emplace_back(
        Channel::Part{parts.call(communication), parts.call(communication),
                      static_cast<model::Pattern>(parts.next(static_cast<int>(model::Pattern::Receive) + 1)),
                      static_cast<Channel::Role>(parts.next(static_cast<int>(Channel::Role::Unknown) + 1))});
    if (const std::int64_t bytes = parts.next(model::kMaxTime, -1); bytes >= 0) part.bytes = bytes;
    if ((part.posted == kNone) != (part.completed == kNone)) from.refuse("has a message with one of its two calls");
  }
  return channel;
}

void write_outline(JsonWriter& json, const Outline& outline) {
  NumberText edges, exchanges, ends;
  for (const Outline::Edge& edge : outline.edges) edges.add(edge.to, edge.from, std::llround(edge.lag));
  for (const Outline::Exchange& exchange : outline.exchanges) {
    exchanges.add(exchange.leaves, exchange.arrives, exchange.round, std::llround(exchange.stay), exchange.sources);
    for (Index at = 0; at < exchange.sources; ++at)
      exchanges.add(static_cast<int>(outline.sources[exchange.first_source + at]));
  }
  for (const Index end : outline.round_ends) ends.add(end);
  json.object([&] {
    json.field("moments", outline.moments);
    json.field("edges", edges.text);
    json.field("exchanges", exchanges.text);
    json.field("round_ends", ends.text);
  });
}

/// Every moment follows only earlier ones, so an outline alone has no circle.
Outline read_outline(const JsonValue& from, const job::Communication& communication, std::size_t rounds) {
  constexpr std::int64_t kMostMoments = 1 << 20;
  Outline outline{.moments = static_cast<Index>(from["moments"].whole(kMostMoments))};
  for (NumberReader edges(from["edges"]); edges.more();) {
    const Index to = edges.index(outline.moments);
    outline.edges.push_back({edges.index(to), to, static_cast<float>(edges.next())});
  }
  for (NumberReader exchanges(from["exchanges"]); exchanges.more();) {
    const Index leaves = exchanges.index(outline.moments);
    outline.exchanges.push_back({exchanges.index(leaves), leaves, exchanges.index(rounds),
                                 static_cast<float>(exchanges.next()), static_cast<Index>(outline.sources.size()),
                                 static_cast<Index>(exchanges.next(kMostMoments, 1))});
    for (Index at = 0; at < outline.exchanges.back().sources; ++at)
      outline.sources.push_back(exchanges.call(communication));
  }
  NumberReader ends(from["round_ends"]);
  while (outline.round_ends.size() < rounds) outline.round_ends.push_back(ends.index(outline.moments));
  return outline;
}

}  // namespace

void write_for_peers(JsonWriter& json, const job::Member& member) {
  const analysis::Outlines& outlines = member.result.outlines;
  NumberText times, changes;
  times.add(outlines.start);
  for (const model::Time border : outlines.borders) times.add(border);
  for (const auto& [before, after, gain_low_ns] : outlines.changes) changes.add(before, after, gain_low_ns);
  json.object([&] {
    json.key("channels").array(member.communication.channels, [&](const Channel& each) { write_channel(json, each); });
    json.key("outlines").array(outlines.all, [&](const Outline& each) { write_outline(json, each); });
    json.field("origin_ns", member.result.origin_ns >= 0 ? member.result.origin_ns : std::nullopt);
    json.field("times", times.text);
    json.field("changes", changes.text);
  });
}

void read_for_peers(const JsonValue& from, job::Member& member) {
  job::Communication& communication = member.communication;
  for (const JsonValue& channel : from["channels"].items())
    communication.channels.push_back(read_channel(channel, communication));
  member.result.origin_ns = from["origin_ns"].maybe<std::int64_t>(INT64_MAX);
  const std::vector<JsonValue> all = from["outlines"].items();
  if (all.empty()) return;
  analysis::Outlines& outlines = member.result.outlines;
  NumberReader times(from["times"]), changes(from["changes"]);
  outlines.start = times.next(model::kMaxTime, -model::kMaxTime);
  while (times.more()) outlines.borders.push_back(times.next(model::kMaxTime, -model::kMaxTime));
  if (outlines.borders.size() < 2 || all.size() <= analysis::Outlines::kUntraced)
    from.refuse("lacks its rounds or outlines");
  for (const JsonValue& outline : all)
    outlines.all.push_back(read_outline(outline, communication, outlines.borders.size() - 1));
  while (outlines.changes.size() < member.result.findings.size())
    outlines.changes.push_back(
        {changes.index(all.size()), changes.index(all.size()), changes.next(model::kMaxTime, -model::kMaxTime)});
}

}  // namespace whywait::report
