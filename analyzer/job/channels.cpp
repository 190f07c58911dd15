#include "analyzer/job/channels.hpp"

#include <map>

namespace whywait::job {
namespace {

using model::Message;
using model::Pattern;

/// Of a process, which may talk to each of a thousand others.
constexpr std::uint64_t kPartsKept = 1 << 16;

std::optional<Channel::Name> channel_name(const Message& message) {
  Channel::Name name{message.communicator, message.kernel == kNone};
  if (!is_one_to_one(message.pattern)) return name;
  if (!message.rank || !message.peer || message.rank == message.peer) return std::nullopt;
  const bool sends = message.pattern == Pattern::Send;
  return Channel::Name{name.communicator, name.mpi, sends ? *message.rank : *message.peer,
                       sends ? *message.peer : *message.rank, message.tag};
}

Channel::Role role_of(const Message& message) {
  if (is_one_to_one(message.pattern))
    return message.pattern == Pattern::Send ? Channel::Role::Root : Channel::Role::Leaf;
  if (!has_root(message.pattern)) return Channel::Role::Equal;
  if (!message.rank || !message.peer) return Channel::Role::Unknown;
  return message.rank == message.peer ? Channel::Role::Root : Channel::Role::Leaf;
}

}  // namespace

std::vector<Channel> list_channels(const model::Process& process, const CallOf& call_of) {
  struct Found {
    Channel channel;
    std::map<std::uint64_t, Channel::Part> parts;
  };
  std::map<std::pair<Channel::Name, Index>, Found> all;  // And by device.
  for (const Message& message : process.messages) {
    const auto name = channel_name(message);
    if (!name || (name->mpi && !message.sequence)) continue;
    auto& [channel, parts] = all[{*name, name->mpi ? 0 : process.device_of(message.kernel)}];
    const std::uint64_t sequence = message.sequence.value_or(channel.total);
    channel.name = *name;
    channel.ranks = is_one_to_one(message.pattern) ? 2 : message.ranks;
    // MPI's are counted from when CUDA started, and Nsight Systems' from when it did.
    channel.numbered = message.sequence && !name->mpi && process.identity.source != model::Source::Nsys;
    channel.total = std::max(channel.total, sequence + 1);
    const Channel::Part part{call_of(message, true), call_of(message, false), message.pattern, role_of(message),
                             message.bytes};
    if (part.posted != kNone && part.completed != kNone) parts[sequence] = part;
  }
  std::erase_if(all, [](const auto& row) { return row.second.parts.empty(); });
  std::vector<Channel> channels;
  for (auto& [key, found] : all) {
    Channel& channel = channels.emplace_back(std::move(found.channel));
    const std::uint64_t end = found.parts.rbegin()->first + 1;
    const auto first =
        found.parts.lower_bound(end - std::min(end, std::max<std::uint64_t>(1, kPartsKept / all.size())));
    channel.first = first->first;
    channel.parts.resize(end - channel.first);
    for (auto row = first; row != found.parts.end(); ++row) channel.parts[row->first - channel.first] = row->second;
  }
  return channels;
}

Channel channel_of_series(const Series& series, Index row) {
  Channel channel{.ranks = series.group_size, .first = series.first, .total = series.in_trace};
  for (const Interval& call : series.calls) {
    const CallKey key =
        call.length() == 0 ? CallKey{kNone} : row * kCallsKept + static_cast<Index>(channel.parts.size());
    channel.parts.push_back({key, key});
  }
  return channel;
}

}  // namespace whywait::job
