#include <algorithm>

#include "analyzer/import/draft/steps.hpp"

namespace whywait::import {
namespace {

using model::ApiKind;

void give_calls_their_streams(model::Process& process) {
  model::Operations& ops = process.ops;
  model::Calls& calls = process.calls;
  Table<StreamId, bool> named(process.streams.size());
  for (const OpId op : ops.ids()) {
    const CallId call = ops.call[op];
    if (call == kNone) continue;
    if (process.api_kind(call) == ApiKind::GraphLaunch) {
      ops.flags[op] |= model::kFromGraph;
    } else if (calls.stream[call] == kNone) {
      calls.stream[call] = ops.stream[op];
    }
  }
  for (const CallId call : calls.ids()) {
    if (calls.stream[call] != kNone && process.api_kind(call) != ApiKind::DeviceSync) named[calls.stream[call]] = true;
  }
  // A graph's branches run on streams of the driver's own. The one that it was launched into is one that the program
  // names elsewhere, or failing that the first to run.
  for (const bool only_named : {true, false}) {
    for (const OpId op : ops.ids()) {
      const CallId call = ops.call[op];
      if (call != kNone && calls.stream[call] == kNone && (!only_named || named[ops.stream[op]])) {
        calls.stream[call] = ops.stream[op];
      }
    }
  }
}

bool can_be_captured(ApiKind kind) { return issues_work(kind) && kind != ApiKind::Copy; }

bool orders_work(ApiKind kind) {
  return kind == ApiKind::EventRecord || kind == ApiKind::StreamWaitEvent || kind == ApiKind::PoolAlloc ||
         kind == ApiKind::PoolFree || is_hidden_work(kind);
}

/// Between the start and the end of a capture, a launch that ran nothing was captured. So were the capturing thread's
/// event calls, for which there is no such evidence.
void mark_captured_calls(model::Process& process) {
  std::vector<int> capture_change;
  for (const model::Api& api : process.apis) {
    const std::string& name = process.strings[api.name];
    capture_change.push_back(name.find("StreamBeginCapture") != std::string::npos ? 1
                             : name.find("StreamEndCapture") != std::string::npos ? -1
                                                                                  : 0);
  }
  if (std::find(capture_change.begin(), capture_change.end(), 1) == capture_change.end()) return;
  model::Calls& calls = process.calls;
  Table<CallId, bool> ran(calls.size());
  for (const CallId call : process.ops.call) {
    if (call != kNone) ran[call] = true;
  }
  Table<ThreadId, int> begun(process.threads.size());
  int open = 0;
  for (const CallId call : calls.ids()) {
    const int change = capture_change[calls.api[call]];
    int& here = begun[calls.thread[call]];
    open = std::max(open + change, 0);
    here = std::max(here + change, 0);
    if (open == 0 && change < 0) std::fill(begun.begin(), begun.end(), 0);
    const ApiKind kind = process.api_kind(call);
    if (open > 0 && !ran[call] && (can_be_captured(kind) || (here > 0 && orders_work(kind)))) {
      calls.flags[call] |= model::kCaptured;
    }
  }
}

}  // namespace

void describe_calls(model::Process& process) {
  give_calls_their_streams(process);
  // The recorder asks the driver, so its flags need no guessing.
  if (process.identity.source != model::Source::Native) mark_captured_calls(process);
}

void place_overheads(model::Process& process) {
  const model::Calls& calls = process.calls;
  Table<ThreadId, bool> uses_cuda(process.threads.size());
  for (const ThreadId thread : calls.thread) uses_cuda[thread] = true;
  for (model::Overhead& overhead : process.overheads) {
    if (overhead.thread != kNone) continue;
    // The driver does such work near the start of the call that needs it.
    constexpr Index kLookBack = 16;
    const CallId after(std::upper_bound(calls.start.begin(), calls.start.end(), overhead.start) - calls.start.begin());
    for (const CallId call : IdRange<CallId>{after.back(kLookBack), after}.reversed()) {
      if (calls.end[call] < overhead.end) continue;
      overhead.thread = calls.thread[call];
      break;
    }
  }
  std::erase_if(process.overheads,
                [&](const model::Overhead& it) { return it.thread == kNone || !uses_cuda[it.thread]; });
}

}  // namespace whywait::import
