#include <algorithm>

#include "analyzer/import/draft/host_states.hpp"
#include "analyzer/import/limits.hpp"
#include "analyzer/import/nsys/call_chains.hpp"

namespace whywait::import::nsys {
namespace {

using model::HostSpan;
using model::HostState;

/// Gives the spans that are sampled, or those that are not, the stacks that they asked for.
void give_stacks(Export& from, CallChains& chains, const char* table, bool sampled) {
  chains.read(table);
  for (auto& [key, draft] : from.processes) {
    const std::size_t most = chains.frames_made() + limits::kSampledFrames;
    for (HostSpan& span : draft.process.host.spans) {
      if ((span.samples > 0) != sampled) continue;
      span.stack =
          chains.frames_made() < most ? chains.stack(draft, span.stack) : chains.known_stack(draft, span.stack);
    }
  }
}

/// The period is set in CPU cycles or CPU time, so it is measured. A thread that was off its CPU leaves longer gaps.
Time measured_period(const std::vector<HostSpan>& spans) {
  std::vector<std::pair<ThreadId, Time>> samples;
  samples.reserve(spans.size());
  for (const HostSpan& span : spans) samples.emplace_back(span.thread, span.start);
  std::sort(samples.begin(), samples.end());
  samples.erase(std::unique(samples.begin(), samples.end()), samples.end());
  std::vector<Time> gaps;
  for (std::size_t at = 1; at < samples.size(); ++at) {
    if (samples[at].first == samples[at - 1].first) gaps.push_back(samples[at].second - samples[at - 1].second);
  }
  if (gaps.empty()) return 0;
  const auto quartile = gaps.begin() + std::ssize(gaps) / 4;
  std::nth_element(gaps.begin(), quartile, gaps.end());
  return sampling_period(*quartile);
}

void read_cpu_samples(Export& from) {
  CallChains chains(from);
  from.database.scan("COMPOSITE_EVENTS", "id? start? globalTid? threadState? cpuCycles?", [&](const Row& row) {
    constexpr std::int64_t kUnknown = 0, kRunning = 1;  // ENUM_SAMPLING_THREAD_STATE.
    ProcessDraft* draft = from.find(row[2]);
    // One without cycles was taken at a context switch, and stands for no time.
    if (!draft || row.maybe(4) == 0) return;
    if (!row.maybe(1)) return draft->flaws.count(Flaw::Incomplete);
    draft->add_span({.start = row[1],
                     .end = row[1],
                     .samples = 1,
                     .thread = draft->thread(low_id(row[2])),
                     .stack = chains.ask_for(row[0]),
                     .state = row[3] == kUnknown || row[3] == kRunning ? HostState::Running : HostState::Blocked});
  });
  for (auto& [key, draft] : from.processes) draft.process.host.period = measured_period(draft.process.host.spans);
  give_stacks(from, chains, "SAMPLING_CALLCHAINS", true);
}

void read_os_calls(Export& from) {
  CallChains chains(from);
  std::unordered_map<std::int64_t, HostState> states;
  from.database.scan("OSRT_API", "start? end? globalTid? nameId? callchainId?", [&](const Row& row) {
    ProcessDraft* draft = from.find(row[2]);
    if (!draft) return;
    if (!row.maybe(0) || !row.maybe(1)) return draft->flaws.count(Flaw::Incomplete);
    const std::string& function = from.text(row[3]);
    const auto [state, added] = states.try_emplace(row[3]);
    if (added) state->second = state_in_c_function(function);
    draft->add_span({.start = row[0],
                     .end = row[1],
                     .thread = draft->thread(low_id(row[2])),
                     .stack = row.maybe(4) ? chains.ask_for(row[4]) : kNone,
                     .blocked_in = draft->text(function),
                     .state = state->second});
  });
  give_stacks(from, chains, "OSRT_CALLCHAINS", false);
}

}  // namespace

void read_host(Export& from) {
  read_cpu_samples(from);
  read_os_calls(from);
}

}  // namespace whywait::import::nsys
