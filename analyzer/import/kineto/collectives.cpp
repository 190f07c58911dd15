#include "analyzer/import/kineto/collectives.hpp"

#include "analyzer/model/words.hpp"
#include "trace/stable_hash.hpp"

namespace whywait::import::kineto {
namespace {

using model::Pattern;

/// PyTorch has several spellings of each: "allreduce", "_allgather_base", "all_gather_into_tensor_coalesced".
std::optional<Pattern> pattern_named(std::string name) {
  std::erase(name, '_');
  constexpr std::pair<std::string_view, Pattern> kPatterns[] = {{"allreducebarrier barrier", Pattern::Barrier},
                                                                {"allreduce", Pattern::AllReduce},
                                                                {"allgather", Pattern::AllGather},
                                                                {"reducescatter", Pattern::ReduceScatter},
                                                                {"alltoall", Pattern::AllToAll},
                                                                {"broadcast", Pattern::Broadcast},
                                                                {"scatter", Pattern::Scatter},
                                                                {"reduce", Pattern::Reduce},
                                                                {"gather", Pattern::Gather},
                                                                {"send", Pattern::Send},
                                                                {"recv", Pattern::Receive}};
  for (const auto& [beginnings, pattern] : kPatterns) {
    if (starts_with_any(name, beginnings)) return pattern;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> element_bytes(std::string_view type) {
  constexpr std::pair<std::string_view, std::uint64_t> kSizes[] = {{"Byte Char Bool Float8_", 1},
                                                                   {"Short Half BFloat16 UInt16", 2},
                                                                   {"Int Float UInt32 ComplexHalf", 4},
                                                                   {"Long Double UInt64 ComplexFloat", 8},
                                                                   {"ComplexDouble", 16}};
  for (const auto& [types, bytes] : kSizes) {
    if (is_one_of(type.starts_with("Float8_") ? "Float8_" : type, types)) return bytes;
  }
  return std::nullopt;
}

/// Subgroups that one call splits off share a name, so their ranks count too.
std::uint64_t group_id(const Record& kernel) { return trace::stable_hash(kernel.group_name + kernel.group_ranks); }

}  // namespace

void add_collective(Draft& draft, const Record& kernel, model::Interval when) {
  const std::optional<Pattern> pattern = pattern_named(kernel.collective);
  if (!pattern || (kernel.group_name.empty() && kernel.group_ranks.empty())) return;
  model::Message message{.pattern = *pattern,
                         .communicator = group_id(kernel),
                         .ranks = positive_count(kernel[Field::GroupSize]),
                         .peer = rank_number(kernel[Field::Peer])};
  // Sends and receives share one count, which the two ends do not agree on.
  if (kernel[Field::Sequence] >= 0 && !is_one_to_one(*pattern)) message.sequence = kernel[Field::Sequence];
  constexpr std::int64_t kMostElements = std::int64_t{1} << 40;
  const bool by_output =
      *pattern == Pattern::ReduceScatter || *pattern == Pattern::Scatter || *pattern == Pattern::Receive;
  const auto elements = kernel[by_output ? Field::ElementsOut : Field::ElementsIn];
  const auto parts = *pattern == Pattern::AllToAll ? message.ranks : 1;
  if (const auto each = element_bytes(kernel.element_type); each && parts && elements >= 0 && elements < kMostElements)
    message.bytes = *elements * *each / *parts;
  draft.add_message({message, MessageNote::Clue::Kernel, when});
}

}  // namespace whywait::import::kineto
