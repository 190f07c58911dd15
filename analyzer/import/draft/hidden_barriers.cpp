// Nsight Systems does not give the stream of a call that leaves no operation. One on the legacy default stream shows
// all the same: the blocking streams take turns at it every time, with no other reason to.
#include <algorithm>
#include <utility>

#include "analyzer/import/draft/steps.hpp"

namespace whywait::import {
namespace {

using model::ApiKind;
using model::StreamKind;

constexpr std::size_t kFewestTurns = 3;

/// The calls from one place.
struct Suspect {
  std::vector<CallId> calls;
  std::size_t turns = 0;
  bool refuted = false;
  Index context = kNone;
};

/// Whether another kernel would have found idle SMs beside it.
bool leaves_sms_idle(const model::Process& process, OpId op) {
  if (process.ops.launch[op] == kNone) return false;
  const double blocks = process.launches[process.ops.launch[op]].blocks();
  return blocks > 0 && blocks < process.devices[process.device_of(op)].sm_count.value_or(0);
}

StreamId legacy_stream_of(model::Process& process, Index context) {
  auto& streams = process.streams;
  StreamId member = kNone;
  for (const StreamId stream : streams.ids()) {
    if (streams[stream].context != context) continue;
    if (streams[stream].kind == StreamKind::LegacyDefault) return stream;
    member = stream;
  }
  model::Stream legacy = streams[member];
  legacy.id = 0;
  legacy.name = 0;
  legacy.kind = StreamKind::LegacyDefault;
  legacy.priority = 0;
  return streams.add(legacy);
}

}  // namespace

void find_hidden_barriers(model::Process& process) {
  const model::Operations& ops = process.ops;
  model::Calls& calls = process.calls;
  if (std::ranges::none_of(process.apis, [](const model::Api& api) { return is_hidden_work(api.kind); })) return;
  Table<CallId, OpId> op_of(calls.size(), kNone);
  for (const OpId op : ops.ids()) {
    if (ops.call[op] != kNone && process.streams[ops.stream[op]].kind == StreamKind::Blocking) op_of[ops.call[op]] = op;
  }
  std::map<std::pair<Index, Index>, Suspect> suspects;  // By API and stack.
  std::vector<Suspect*> since;                          // Since the last issue.
  OpId last = kNone;                                    // To end, of those issued.
  bool events = false;                                  // Whether a stream wait may order the next after that.
  for (const CallId call : calls.ids()) {
    const ApiKind kind = process.api_kind(call);
    events |= kind == ApiKind::StreamWaitEvent;
    if (is_hidden_work(kind) && calls.stream[call] == kNone && (calls.flags[call] & model::kCaptured) == 0) {
      since.push_back(&suspects[{calls.api[call], calls.stack[call]}]);
      since.back()->calls.push_back(call);
    }
    const OpId op = op_of[call];
    if (op == kNone) continue;
    const Index context = process.streams[ops.stream[op]].context;
    const bool contends = last != kNone && ops.stream[last] != ops.stream[op] && calls.end[call] < ops.end[last] &&
                          process.streams[ops.stream[last]].context == context;
    for (Suspect* suspect : std::exchange(since, {})) {
      if (!contends) break;
      suspect->refuted |= ops.start[op] < ops.end[last] || (suspect->context != kNone && suspect->context != context);
      suspect->turns += !events && leaves_sms_idle(process, last);
      suspect->context = context;
    }
    if (last == kNone || ops.end[op] > ops.end[last]) last = op;
    events = false;
  }
  for (const auto& [place, suspect] : suspects) {
    if (suspect.refuted || suspect.turns < kFewestTurns) continue;
    const StreamId legacy = legacy_stream_of(process, suspect.context);
    for (const CallId call : suspect.calls) calls.stream[call] = legacy;
  }
}

}  // namespace whywait::import
