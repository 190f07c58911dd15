#include "analyzer/analysis/fixes/fix.hpp"

#include <algorithm>

#include "analyzer/analysis/host/deed_names.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

void propose_overlapping_copies(const Evidence& evidence, std::vector<Fix>& fixes) {
  for (const auto propose :
       {propose_both_directions, propose_copy_streams, propose_chunks, propose_pipeline, propose_chunks_of_chains})
    propose(evidence, fixes);
}

void propose_fewer_launches(const Evidence& evidence, std::vector<Fix>& fixes) {
  const std::size_t first = fixes.size();
  propose_compiling_model(evidence, fixes);
  const std::string_view compiling = fixes.size() > first ? fixes.back().kind : "";
  const std::size_t by_hand = fixes.size();
  propose_graph(evidence, fixes);
  for (Fix& fix : std::span(fixes).subspan(by_hand)) fix.second_to = compiling;
}

}  // namespace

void Proposal::note(PartKey key, std::span<const StepId> steps, const SeenWait& seen) {
  survey_->edits = true;
  if (edit_.take_refusal()) survey_->refused.insert(key);
  const auto [row, fresh] = survey_->parts.try_emplace(key);
  Part& part = row->second;
  part.key = key;
  part.count += program.weight;
  part.waited += program.weight * static_cast<double>(seen.when.length());
  // An instance that reaches into warm-up or another stretch is an odd one, and has no prediction to show beside it.
  const auto holds = [&](OpId op) { return op == kNone || program.step_of(op) != kNone; };
  const bool inside = holds(seen.waiter) && holds(seen.blocker) && seen.when.end > program.stretch.span.start;
  if (fresh || std::pair(inside, seen.when.length()) > std::pair(part.worst_inside, part.worst.when.length())) {
    part.worst = seen;
    part.worst_in = program.stretch;
    part.worst_inside = inside;
  }
  for (const StepId id : steps) {
    const Step& step = program.steps[id];
    survey_->sites.insert(step.site);
    if (step.call != kNone)
      part.sites.try_emplace(site_key(graph.process, step.call), Part::Site{step.call}).first->second.count +=
          std::max(1.0, program.weight);
  }
}

void Proposal::note(const Chore& chore) {
  survey_->edits = true;
  if (chore.is_echo) return void(edit_.take_refusal());
  note(chore.site, {}, chore.seen);
  Part& part = survey_->parts[chore.site];
  if (part.host_code && part.worst.when != chore.seen.when) return;
  const CallId call = program.steps[chore.step].call;
  part.deed = chore.deed;
  part.host_code = place_of_deed(graph.process, graph.profile[chore.deed],
                                 chore.in_tail ? call : graph.profile.call_before(call), chore.seen.call);
}

std::vector<Part> Survey::ranked_parts() const {
  std::vector<Part> ranked;
  ranked.reserve(parts.size());
  for (const auto& [key, part] : parts) ranked.push_back(part);
  std::sort(ranked.begin(), ranked.end(), [](const Part& a, const Part& b) {
    return std::tuple(-a.waited, a.worst.when.start, a.key) < std::tuple(-b.waited, b.worst.when.start, b.key);
  });
  return ranked;
}

std::vector<Fix> propose_fixes(const Evidence& evidence) {
  std::vector<Fix> fixes;
  Index problem = 0;
  for (const auto propose : {propose_workers,
                             propose_keeping_workers,
                             propose_compiling_once,
                             propose_freezing_heap,
                             propose_freeing_gil,
                             propose_not_sleeping,
                             propose_logging_less,
                             propose_saving_in_background,
                             propose_reading_later,
                             propose_fused_optimizer,
                             propose_faster_code,
                             propose_less_interference,
                             propose_skipping_gradient_sync,
                             propose_bucketing,
                             propose_waiting_later,
                             propose_prefetching_parameters,
                             propose_overlapping_halo,
                             propose_keeping_on_gpu,
                             propose_prefetching,
                             propose_graph_update,
                             propose_handing_over,
                             propose_pinning,
                             propose_allocating_once,
                             propose_warming_up,
                             propose_leaving_default_stream,
                             propose_per_thread_streams,
                             propose_separate_queues,
                             propose_small_copy_first,
                             propose_priority,
                             propose_one_context,
                             propose_batching,
                             propose_asynchronous_launches,
                             propose_blocking_waits,
                             propose_testing_less_often,
                             propose_dropping_syncs,
                             propose_narrower_waits,
                             propose_overlapping_copies,
                             propose_kernel_streams,
                             propose_fewer_launches}) {
    const std::size_t first = fixes.size();
    propose(evidence, fixes);
    for (Fix& fix : std::span(fixes).subspan(first)) fix.problem = problem;
    ++problem;
  }
  return fixes;
}

CallId like_call(const Graph& graph, CallId call, const std::function<bool(CallId)>& has) {
  if (!graph.process.buffers.recorded) return kNone;
  if (has(call)) return call;
  for (const CallId other : graph.calls.ids().reversed()) {
    if (graph.calls.stack[call] != kNone && site_key(graph.process, other) == site_key(graph.process, call) &&
        has(other))
      return other;
  }
  return kNone;
}

std::string other_sites(const Graph& graph, std::span<const Part> parts) {
  std::set<std::pair<std::string, std::string>> places;
  for (const Part& part : parts) {
    if (part.sites.empty()) continue;
    const Place place = place_of(graph.process, part.sites.begin()->second.call);
    places.emplace(place.file, place.label);
  }
  return places.size() < 2 ? "" : format(" The same goes for {}.", count_text(places.size() - 1, "other site"));
}

}  // namespace whywait::analysis
