#include "trace/nccl.hpp"

#include <cstring>

namespace whywait::trace {
namespace {

Pattern pattern_of(std::string_view function) {
  constexpr std::pair<std::string_view, Pattern> kPatterns[] = {
      {"ncclAllReduce", Pattern::AllReduce}, {"ncclAllGather", Pattern::AllGather},
      {"ncclAlltoAll", Pattern::AllToAll},   {"ncclReduceScatter", Pattern::ReduceScatter},
      {"ncclBroadcast", Pattern::Broadcast}, {"ncclScatter", Pattern::Scatter},
      {"ncclReduce", Pattern::Reduce},       {"ncclGather", Pattern::Gather},
      {"ncclSend", Pattern::Send},           {"ncclRecv", Pattern::Receive}};
  for (const auto& [name, pattern] : kPatterns) {
    if (name == function) return pattern;
  }
  return Pattern::None;
}

template <typename Value>
Value field_at(std::string_view payload, std::optional<std::uint64_t> offset, Value otherwise) {
  if (offset && payload.size() >= sizeof(Value) && *offset <= payload.size() - sizeof(Value))
    std::memcpy(&otherwise, payload.data() + *offset, sizeof(Value));
  return otherwise;
}

}  // namespace

void NcclPayloads::describe(std::uint64_t schema, std::string_view entry, std::uint64_t offset) {
  Layout& layout = layouts_[schema];
  if (entry == "NCCL communicator ID") layout.communicator = offset;
  if (entry == "Message size [bytes]") layout.bytes = offset;
  if (entry == "Peer rank" || entry == "Root") layout.peer = offset;
  if (entry == "No. of ranks") layout.ranks = offset;
  if (entry == "Rank") layout.rank = offset;
  if (entry == "No. of devices") layout.devices = offset;
}

std::optional<Message> NcclPayloads::read(std::string_view function, std::uint64_t schema, std::string_view payload) {
  const auto found = layouts_.find(schema);
  if (found == layouts_.end()) return std::nullopt;
  const Layout& layout = found->second;
  const auto id = field_at<std::uint64_t>(payload, layout.communicator, 0);
  if (id == 0) return std::nullopt;
  if (function == "ncclCommDestroy" || function == "ncclCommAbort") {
    communicators_.erase(id);
    return std::nullopt;
  }
  Communicator& communicator = communicators_[id];
  if (layout.devices || layout.rank) {
    const auto rank = field_at<std::int32_t>(payload, layout.rank, 0);
    communicator.ranks = field_at<std::int32_t>(payload, layout.devices ? layout.devices : layout.ranks, -1);
    communicator.several_here |= layout.devices || (communicator.rank >= 0 && communicator.rank != rank);
    communicator.rank = rank;
  }
  Message message{.communicator = id,
                  .bytes = field_at<std::int64_t>(payload, layout.bytes, -1),
                  .ranks = communicator.ranks,
                  .peer = field_at<std::int32_t>(payload, layout.peer, -1),
                  .pattern = pattern_of(function)};
  if (message.pattern == Pattern::None) return std::nullopt;
  if (communicator.several_here) return message;
  message.rank = communicator.rank;
  const bool one_to_one = message.pattern >= Pattern::Send;
  message.sequence =
      communicator.counts[one_to_one ? std::pair(message.pattern, message.peer) : std::pair(Pattern::None, 0)]++;
  return message;
}

}  // namespace whywait::trace
