// host_work: Python itself holds the loop up, by collecting garbage or by giving the GIL to another thread.
#include "analyzer/analysis/fixes/chores.hpp"
#include "analyzer/analysis/host/deed_names.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

/// The thread that the lead waits for most, and what that one runs.
std::pair<ThreadId, const model::Frame*> find_holder(const Evidence& evidence) {
  const HostProfile& profile = evidence.graph.profile;
  const IntervalSet steady = evidence.window.steady_part();
  std::vector<Portion> waits = profile.totals(profile.lead(), steady);
  std::erase_if(waits, [&](const Portion& wait) { return profile[wait.deed].holder == kNone; });
  if (waits.empty()) return {kNone, nullptr};
  const ThreadId holder =
      profile[summed_by(waits, [&](DeedId deed) { return profile[deed].holder.row(); }).front().deed].holder;
  std::vector<Portion> work = profile.totals(holder, steady);
  std::erase_if(work, [&](const Portion& portion) { return profile[portion.deed].state != model::HostState::Running; });
  work = summed_by(work, [&](DeedId deed) { return profile[deed].line; });
  return {holder, work.empty() ? nullptr : profile[work.front().deed].purpose.frame};
}

}  // namespace

void propose_freezing_heap(const Evidence& evidence, std::vector<Fix>& fixes) {
  const auto advise = [=](std::span<const Part> parts) {
    return Advice{"Keep Python's garbage collector off the objects that last",
                  format("Python collects garbage {}, and goes through every object that it tracks. The GPU waits for "
                         "that for {}.",
                         word_place(parts.front()), word_exposure(evidence, parts)),
                  "Most of those objects were made before the loop. Cycles among them are then never freed, and newer "
                  "ones are freed later, with any GPU memory that they hold."};
  };
  propose_remedy(evidence, fixes, Activity::Collecting, Remedy::FrozenHeap,
                 {.cause = Cause::HostWork, .kind = "freeze_heap", .advise = advise});
}

void propose_freeing_gil(const Evidence& evidence, std::vector<Fix>& fixes) {
  if (total_chores(evidence, Activity::AwaitingGil) <= 0) return;
  const auto holder = find_holder(evidence);
  // A framework's own threads, and those that feed the GPU too, cannot be moved.
  if (holder.second == nullptr || holder.second->kind != model::FrameKind::Python ||
      evidence.graph.order.thread_calls[holder.first].first != kNone)
    return;
  const auto advise = [=](std::span<const Part> parts) {
    const model::Process& process = evidence.graph.process;
    return Advice{
        "Move the work of the thread that holds the GIL to a process",
        format("The loop gives up the GIL for each call into the framework, as {}, and gets it back only when "
               "{} lets go, which runs {}. The GPU waits for that for {}.",
               word_place(parts.front()), thread_label(process, holder.first), describe_frame(process, *holder.second),
               word_exposure(evidence, parts)),
        "The gain needs a free CPU for that process."};
  };
  propose_remedy(evidence, fixes, Activity::AwaitingGil, Remedy::OtherProcess,
                 {.cause = Cause::HostWork, .kind = "free_gil", .advise = advise});
}

}  // namespace whywait::analysis
