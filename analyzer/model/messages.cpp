#include "analyzer/model/messages.hpp"

namespace whywait::model {

std::optional<double> bus_bytes(const Message& message) {
  if (!message.bytes) return std::nullopt;
  const auto bytes = static_cast<double>(*message.bytes);
  if (is_one_to_one(message.pattern)) return message.peer && message.peer == message.rank ? 0 : bytes;
  if (message.pattern == Pattern::Broadcast || message.pattern == Pattern::Reduce) return bytes;
  if (!message.ranks) return std::nullopt;
  const double others = *message.ranks - 1;
  return message.pattern == Pattern::AllReduce ? 2 * bytes * others / *message.ranks : bytes * others;
}

}  // namespace whywait::model
