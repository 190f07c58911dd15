#include "analyzer/analysis/graph/order.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "analyzer/model/side_by_side.hpp"

namespace whywait::analysis {
namespace {

void list_ops_by_call(const model::Process& process, Order& order) {
  const auto& ops = process.ops;
  order.first_op.resize(process.calls.size() + 2);
  for (const CallId call : ops.call) {
    if (call != kNone) ++order.first_op[call + 2];
  }
  std::partial_sum(order.first_op.begin(), order.first_op.end(), order.first_op.begin());
  order.ops_by_call.resize(order.first_op.back());
  for (const OpId op : ops.ids()) {
    if (ops.call[op] != kNone) order.ops_by_call[order.first_op[ops.call[op] + 1]++] = op;
  }
}

void link_neighbours(const model::Process& process, Order& order) {
  order.previous_in_stream.resize(process.ops.size());
  order.next_in_stream.resize(process.ops.size());
  Table<StreamId, OpId> last(process.streams.size(), kNone);
  for (const OpId op : process.ops.ids()) {
    const OpId previous = order.previous_in_stream[op] = std::exchange(last[process.ops.stream[op]], op);
    if (previous != kNone) order.next_in_stream[previous] = op;
  }
  order.previous_call.resize(process.calls.size());
  order.thread_calls.resize(process.threads.size());
  for (const CallId call : process.calls.ids()) {
    auto& [first, latest] = order.thread_calls[process.calls.thread[call]];
    order.previous_call[call] = std::exchange(latest, call);
    first = std::min(first, call);
  }
}

}  // namespace

Order::Order(const model::Process& process) {
  model::side_by_side(process.ops.size(),
                      {[&] { link_neighbours(process, *this); }, [&] { list_ops_by_call(process, *this); }});
}

CallId first_call_from(const model::Process& process, Time moment) {
  const auto& starts = process.calls.start;
  return CallId(std::lower_bound(starts.begin(), starts.end(), moment) - starts.begin());
}

}  // namespace whywait::analysis
