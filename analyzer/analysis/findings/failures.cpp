#include "analyzer/analysis/findings/failures.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analyzer/analysis/graph/order.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

using model::ApiKind;

constexpr std::size_t kSuspectsNamed = 3;

/// Work whose times are missing. A source that leaves such work out altogether gives only its call.
struct Untimed {
  CallId call = kNone;
  StreamId stream = kNone;
  const model::Operation* op = nullptr;
};

/// Drops the work that a call has waited for with success.
void forget_finished(const model::Process& process, CallId call, std::vector<Untimed>& pending) {
  const ApiKind kind = process.api_kind(call);
  const bool by_event = kind == ApiKind::EventSync || kind == ApiKind::EventQuery;
  const bool by_stream = kind == ApiKind::StreamSync || kind == ApiKind::StreamQuery;
  const CallId until = by_event ? process.calls.record[call] : call;
  if (process.calls.result[call] != 0 || until == kNone || !(by_event || by_stream || kind == ApiKind::DeviceSync))
    return;
  std::erase_if(pending, [&](const Untimed& work) {
    return work.call < until &&
           (kind == ApiKind::DeviceSync || work.stream == kNone || work.stream == process.calls.stream[until]);
  });
}

std::vector<Untimed> work_in_flight(const model::Process& process, CallId failed) {
  Table<CallId, bool> timed(process.calls.size());
  for (const CallId call : process.ops.call) {
    if (call != kNone) timed[call] = true;
  }
  std::vector<Untimed> pending;
  auto op = process.untimed.begin();
  for (const CallId call : IdRange<CallId>{CallId(0), failed + 1}) {
    const bool recorded = op != process.untimed.end() && op->call == call;
    for (; op != process.untimed.end() && op->call == call; ++op) {
      // A blocking download that has returned came after all before it in its stream.
      if (op->kind == model::OpKind::D2H && process.api_kind(call) == ApiKind::Copy && call != failed)
        std::erase_if(pending, [&](const Untimed& work) { return work.stream == op->stream; });
      if (is_kernel(op->kind)) pending.push_back({call, op->stream, &*op});
    }
    const bool launches = process.api_kind(call) == ApiKind::Launch || process.api_kind(call) == ApiKind::GraphLaunch;
    if (launches && !recorded && !timed[call] && process.calls.result[call] == 0 &&
        (process.calls.flags[call] & model::kCaptured) == 0)
      pending.push_back({call, process.calls.stream[call]});
    forget_finished(process, call, pending);
  }
  // Where all that ended has its times, only the first of each stream can have been running.
  std::set<StreamId> running;
  std::erase_if(pending,
                [&](const Untimed& work) { return process.timestamps_on_host && !running.insert(work.stream).second; });
  return pending;
}

std::string name_suspects(const model::Process& process, const std::vector<Untimed>& in_flight) {
  std::vector<std::string> names;
  std::set<std::pair<model::StringId, Index>> seen;
  for (const Untimed& work : in_flight) {
    if (!seen.emplace(work.op == nullptr ? 0 : work.op->name, process.calls.stack[work.call]).second) continue;
    const std::string source = source_label(process, work.call);
    std::string name = work.op == nullptr ? "the kernel of " + describe_call(process, work.call)
                                          : short_kernel_name(process.strings[work.op->name]) +
                                                (source.empty() ? "" : format(" ({})", source));
    if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(std::move(name));
  }
  if (names.empty()) return "the trace shows no kernel in flight";
  return format("the {} {}, in flight at the fault", names.size() == 1 ? "suspect is" : "suspects are",
                list_text(names.size(), kSuspectsNamed, [&](std::size_t at) { return names[at]; }));
}

std::string what_is_timed(const model::Process& process) {
  if (process.ops.size() == 0)
    return format("CUPTI could not give the times of its {}, so there are no figures.",
                  count_text(process.untimed.size(), "operation"));
  return format(
      "The figures cover the {} that ended before it{}, and no fix is tried.",
      count_text(process.ops.size(), "operation"),
      process.untimed.empty() ? "" : format(" and have times (CUPTI has none for {} more)", process.untimed.size()));
}

/// The last call of traces that Nsight Systems took on Windows. No work is lost by it.
bool is_a_sync_after_teardown(const model::Process& process, CallId call) {
  constexpr model::ErrorCode kContextIsDestroyed = 709;
  return process.calls.result[call] == kContextIsDestroyed && process.api_kind(call) == ApiKind::DeviceSync &&
         call + 1 == process.calls.result.end_id();
}

}  // namespace

std::vector<FailedCalls> list_failed_calls(const model::Process& process) {
  std::vector<FailedCalls> failures;
  std::map<std::pair<Index, model::ErrorCode>, std::size_t> rows;
  for (const CallId call : process.calls.ids()) {
    const model::ErrorCode code = process.calls.result[call];
    if (code == 0 || !model::is_failure(code) || is_a_sync_after_teardown(process, call)) continue;
    const auto [row, fresh] = rows.try_emplace({process.calls.api[call], code}, failures.size());
    if (fresh) {
      failures.push_back({place_of(process, call), code, model::error_name(code), issues_work(process.api_kind(call))});
    } else {
      ++failures[row->second].first.count;
    }
  }
  return failures;
}

std::optional<Verdict> judge_failure(const model::Process& process) {
  const auto& results = process.calls.result;
  const CallId failed(std::find_if(results.begin(), results.end(), model::is_sticky) - results.begin());
  if (failed == results.end_id()) return std::nullopt;
  return Verdict{Bound::Failed,
                 format("The run failed: {}.", name_suspects(process, work_in_flight(process, failed))),
                 {format("A fault on the GPU shows only in later calls, so the first to return it is rarely its cause; "
                         "compute-sanitizer finds the line. {}",
                         what_is_timed(process))}};
}

}  // namespace whywait::analysis
