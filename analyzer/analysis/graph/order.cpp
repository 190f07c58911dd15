#include "analyzer/analysis/graph/order.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace whywait::analysis {

Order::Order(const model::Process& process)
    : first_op(process.calls.size() + 2),
      previous_call(process.calls.size()),
      thread_calls(process.threads.size()),
      previous_in_stream(process.ops.size()),
      next_in_stream(process.ops.size(), kNone) {
  const auto& ops = process.ops;
  for (const CallId call : ops.call) {
    if (call != kNone) ++first_op[call + 2];
  }
  std::partial_sum(first_op.begin(), first_op.end(), first_op.begin());
  ops_by_call.resize(first_op.back());

  Table<StreamId, OpId> last(process.streams.size(), kNone);
  for (const OpId op : ops.ids()) {
    if (ops.call[op] != kNone) ops_by_call[first_op[ops.call[op] + 1]++] = op;
    previous_in_stream[op] = std::exchange(last[ops.stream[op]], op);
    if (previous_in_stream[op] != kNone) next_in_stream[previous_in_stream[op]] = op;
  }

  for (const CallId call : process.calls.ids()) {
    auto& [first, latest] = thread_calls[process.calls.thread[call]];
    previous_call[call] = std::exchange(latest, call);
    first = std::min(first, call);
  }
}

CallId first_call_from(const model::Process& process, Time moment) {
  const auto& starts = process.calls.start;
  return CallId(std::lower_bound(starts.begin(), starts.end(), moment) - starts.begin());
}

}  // namespace whywait::analysis
