#pragma once

#include <span>
#include <vector>

#include "analyzer/analysis/result/cause.hpp"

namespace whywait::analysis {

/// Neighbours in a thread or stream, and what each call issued.
struct Order {
  explicit Order(const model::Process& process);

  /// In start order.
  std::span<const Index> ops_of(Index call) const {
    return {ops_by_call.data() + first_op[call], first_op[call + 1] - first_op[call]};
  }
  Index op_of(Index call) const { return ops_of(call).empty() ? kNone : ops_of(call).front(); }

  std::vector<Index> first_op, ops_by_call;
  std::vector<Index> previous_call;
  std::vector<Index> previous_in_stream, next_in_stream;
};

constexpr bool is_sync(model::ApiKind kind) {
  return kind == model::ApiKind::EventSync || kind == model::ApiKind::StreamSync || kind == model::ApiKind::DeviceSync;
}

constexpr bool is_query(model::ApiKind kind) {
  return kind == model::ApiKind::EventQuery || kind == model::ApiKind::StreamQuery;
}

/// Equal for calls from one place: their stack, or their API where they have none.
inline std::uint64_t site_key(const model::Process& process, Index call) {
  return std::uint64_t{process.calls.stack[call]} << 32 | process.calls.api[call];
}

/// The first call that starts at or after `moment`.
Index first_call_from(const model::Process& process, Time moment);

}  // namespace whywait::analysis
