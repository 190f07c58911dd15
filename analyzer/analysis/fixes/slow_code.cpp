// host_work: code that no other fix knows. All that can be said is where it is, and the most that its removal gains.
#include "analyzer/analysis/fixes/chores.hpp"
#include "analyzer/analysis/host/deed_names.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

using model::HostState;

constexpr std::size_t kMostSlowLines = 3;

/// Of native code that runs, the trace shows no more than the verdict says.
bool can_be_named(const Deed& deed) {
  const model::Frame* frame = deed.purpose.frame;
  if (frame == nullptr) return deed.state == HostState::Reading;
  return frame->is_users || frame->file != 0;
}

void remove_slow_code(Proposal& out) {
  for (const Chore& chore : *out.program.chores) {
    if (chore.activity == Activity::Other && can_be_named(out.graph.profile[chore.deed]))
      out.add(chore, [&](Edit& edit) { edit.relieve(chore, Remedy::Rewritten); });
  }
}

/// What another Python thread runs while the lead stands still for it.
std::string word_other_thread(const Graph& graph, Interval when) {
  const HostProfile& profile = graph.profile;
  for (const ThreadId thread : graph.process.threads.ids()) {
    const auto lines =
        summed_by(profile.totals(thread, IntervalSet({when})), [&](DeedId deed) { return profile[deed].line; });
    if (thread == profile.lead() || lines.empty()) continue;
    const Deed& deed = profile[lines.front().deed];
    if (deed.state != HostState::Lock && deed.state != HostState::Waiting && deed.purpose.frame != nullptr &&
        deed.purpose.frame->is_users)
      return format(" Meanwhile {} is in {}.", thread_label(graph.process, thread),
                    describe_frame(graph.process, *deed.purpose.frame));
  }
  return "";
}

Advice advise_slow_code(const Evidence& evidence, std::span<const Part> parts) {
  const Graph& graph = evidence.graph;
  const Deed& deed = graph.profile[parts.front().deed];
  const model::Frame* frame = deed.purpose.frame;
  const char* does = deed.state == HostState::Running   ? "runs its own code"
                     : deed.state == HostState::Reading ? "reads from a file or socket"
                     : deed.state == HostState::Lock    ? "waits for another thread"
                                                        : "waits for something outside it";
  std::string diagnosis =
      format("The host {} {}{}, and the GPU waits for that for {}.", does, word_place(parts.front()),
             parts.size() == 1 ? "" : format(" and at {}", count_text(parts.size() - 1, "other line")),
             word_exposure(evidence, parts));
  const auto is_library_part = [&](const Deed& other) { return other.line == deed.line; };
  const model::Frame* inside = telling_frame(graph.process, deed.stack);
  if (deed.state == HostState::Lock) {
    diagnosis += word_other_thread(graph, parts.front().worst.when);
  } else if (inside != nullptr && !inside->is_users) {
    diagnosis += word_slowest(evidence, is_library_part, "The slowest function that it calls is");
  }
  return {frame == nullptr
              ? "Take this read off the GPU's path"
              : format("Speed up {}, or take it off the GPU's path", describe_frame(graph.process, *frame)),
          diagnosis};
}

}  // namespace

void propose_faster_code(const Evidence& evidence, std::vector<Fix>& fixes) {
  if (total_chores(evidence, Activity::Other).time <= 0) return;
  fixes.push_back({.cause = Cause::HostWork,
                   .kind = "slow_code",
                   .edit = remove_slow_code,
                   .advise = [=](auto parts) { return advise_slow_code(evidence, parts); },
                   .most_parts = kMostSlowLines,
                   .is_bound = true});
}

}  // namespace whywait::analysis
