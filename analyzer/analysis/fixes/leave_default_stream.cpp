// default_stream: move work off the legacy default stream, or make the other streams non-blocking.
#include <algorithm>

#include "analyzer/analysis/fixes/fix.hpp"
#include "analyzer/analysis/fixes/flow.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/program/unseen_links.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

using model::OpKind;
using model::StreamKind;

bool acts_on_stream(const Step& step) {
  return step.kind == StepKind::Issue || step.kind == StepKind::Record || step.kind == StepKind::Wait ||
         step.kind == StepKind::Callback || (step.marks_stream && step.kind != StepKind::Removed) ||
         step.awaits == Awaits::Stream;
}

bool is_blocking(const Program& program, StepId step) {
  return step != kNone && program.steps[step].stream != kNone &&
         program.streams[program.steps[step].stream].kind == StreamKind::Blocking;
}

/// The nearest work that a step's thread issues to a blocking stream, on either side of a run on the default stream.
struct Neighbours {
  StepId previous, next;
};

Neighbours neighbours_of(const Program& program, StepId step) {
  Neighbours around{program.previous_issue(step), program.next_issue(step)};
  if (!is_blocking(program, around.previous)) around.previous = kNone;
  if (!is_blocking(program, around.next)) around.next = kNone;
  return around;
}

/// Which of its two implicit waits a site's work keeps as an event. A site is one piece of code, so its instances vote.
struct Votes {
  double follows = 0, precedes = 0;
};

std::map<SiteKey, Votes> count_votes(const Evidence& evidence) {
  std::map<SiteKey, Votes> votes;
  for (const Program& program : evidence.programs) {
    StepId before_run = kNone;
    for (const StepId id : program.in_order()) {
      if (program.steps[id].work == kNone || !program.on_legacy_stream(id)) continue;
      const auto [previous, next] = neighbours_of(program, id);
      const GpuWork& work = *program.work_of(id);
      const bool prefetches =
          work.op == kNone && evidence.graph.process.api_kind(program.steps[id].call) == model::ApiKind::Prefetch;
      const bool is_input = work.kind == OpKind::H2D || work.kind == OpKind::Memset || prefetches;
      Votes& site = votes[program.steps[id].site];
      if (previous != kNone) {
        before_run = previous;
        site.follows += is_input ? -1 : 1;
      }
      if (next == kNone) continue;
      // Work in the middle of one other stream's belongs to that sequence.
      const bool in_sequence = before_run == kNone || program.steps[before_run].stream == program.steps[next].stream;
      const bool feeds =
          prefetches ? is_kernel(program.work_of(next)->kind) : usually_feeds(work, *program.work_of(next));
      site.precedes += feeds || (in_sequence && !is_input) ? 1 : -1;
    }
  }
  return votes;
}

/// The longest wait that each step on the default stream was seen to cause.
std::map<StepId, SeenWait> implicit_waits(const Graph& graph, const Program& program) {
  std::map<StepId, SeenWait> waits;
  const Orderings orderings = derive_orderings(program);
  const UnseenLinks unseen(program, orderings);
  for (const Ordering& direct : orderings.all) {
    const Ordering ordering = unseen.look_through(direct);
    if (ordering.rule != Rule::DefaultStream) continue;
    const OpId from = program.work_of(ordering.from)->op, to = program.work_of(ordering.to)->op;
    if (from == kNone || to == kNone || program.steps[ordering.via].call == kNone) continue;
    const Wait& wait = graph.waits[to];
    const SeenWait seen{
        {wait.dependency == from ? wait.issued : wait.ready, wait.ready}, to, from, program.steps[ordering.via].call};
    SeenWait& worst = waits.try_emplace(ordering.via, seen).first->second;
    if (seen.when.length() > worst.when.length()) worst = seen;
  }
  return waits;
}

std::vector<std::pair<StepId, Neighbours>> on_default_stream(const Program& program) {
  std::vector<std::pair<StepId, Neighbours>> steps;
  for (const StepId id : program.in_order()) {
    const bool leads_statement = program.statement_begin(id) == id;
    if (program.on_legacy_stream(id) && acts_on_stream(program.steps[id]) && leads_statement &&
        program.steps[id].call != kNone)
      steps.emplace_back(id, neighbours_of(program, id));
  }
  return steps;
}

/// Spells out the implicit waits that the step's site has voted for. `stream` is the one that it ends up on.
void keep_order(Edit& edit, const Program& program, const std::map<SiteKey, Votes>& votes, StepId step, Neighbours near,
                LocalStreamId stream) {
  const auto voted = votes.find(program.steps[step].site);
  const Votes keeps = voted == votes.end() ? Votes{} : voted->second;
  const StepKind kind = program.steps[step].kind;
  if (near.previous != kNone && (keeps.follows > 0 || kind == StepKind::Record || kind == StepKind::Free))
    edit.order(after(near.previous), program.steps[near.previous].stream, before(step), stream, "produced");
  edit.move_to_stream(step, stream);
  if (near.next != kNone && keeps.precedes > 0 && !program.blocks(step))
    edit.order(after(step), stream, before(near.next), program.steps[near.next].stream, "delivered");
}

void leave(Proposal& out, const std::map<SiteKey, Votes>& votes) {
  const Program& program = out.program;
  const std::map<StepId, SeenWait> waits = implicit_waits(out.graph, program);
  if (waits.empty()) return;
  const auto leaving = on_default_stream(program);
  const bool only_marks = std::all_of(leaving.begin(), leaving.end(), [&](const auto& row) {
    return program.steps[row.first].kind == StepKind::Record;
  });
  // All of it moves together, and so stays in order.
  for (const auto& [id, around] : leaving) {
    const auto caused = waits.find(id);
    out.add(0, {&id, 1}, caused == waits.end() ? SeenWait{} : caused->second,
            [&, step = id, near = around](Edit& edit) {
              // An event with no work of its own is there to mark what came just before it.
              if (only_marks && near.previous != kNone)
                return edit.move_to_stream(step, program.steps[near.previous].stream);
              keep_order(edit, program, votes, step, near, edit.side_stream(step, "side"));
            });
  }
}

/// For work that a library puts on the default stream, and the user cannot move.
void stop_blocking(Proposal& out, const std::map<SiteKey, Votes>& votes) {
  const Program& program = out.program;
  const std::map<StepId, SeenWait> waits = implicit_waits(out.graph, program);
  const auto staying = on_default_stream(program);
  for (const auto& [via, seen] : waits) {
    for (const OpId op : {seen.waiter, seen.blocker}) {
      const StepId step = program.step_of(op);
      if (!program.on_legacy_stream(step))
        out.add(0, std::array{via, step}, seen, [&](Edit& edit) { edit.make_non_blocking(step); });
    }
  }
  for (const auto& [id, around] : staying) {
    if (!waits.contains(id)) continue;
    out.add(0, {&id, 1}, {}, [&, step = id, near = around](Edit& edit) {
      keep_order(edit, program, votes, step, near, program.steps[step].stream);
    });
  }
}

Advice advise_leaving(const Graph& graph, const char* headline, const SeenWait& worst) {
  const model::Process& process = graph.process;
  if (worst.call == kNone)
    return {headline, "The legacy default stream waits for every blocking stream, and they all wait for it."};
  const OpId issued = graph.order.op_of(worst.call);
  std::string diagnosis = format(
      "{} goes to the legacy default stream, which waits for every blocking stream, and which they all wait for in "
      "turn. So {} ",
      issued == kNone ? describe_call(process, worst.call) : describe_op(process, issued),
      describe_op(process, worst.waiter));
  diagnosis +=
      worst.when.length() > 0 ? format("waited {} for ", duration_text(worst.when.length())) : "cannot run beside ";
  return {headline, diagnosis + describe_op(process, worst.blocker) + "."};
}

}  // namespace

void propose_leaving_default_stream(const Evidence& evidence, std::vector<Fix>& fixes) {
  const Graph& graph = evidence.graph;
  const auto& streams = graph.process.streams;
  if (std::none_of(streams.begin(), streams.end(),
                   [](const model::Stream& one) { return one.kind == StreamKind::Blocking; }))
    return;
  const auto votes = std::make_shared<const std::map<SiteKey, Votes>>(count_votes(evidence));
  const auto add = [&](auto edit, const char* headline) {
    fixes.push_back({Cause::DefaultStream, "leave_default_stream", [=](Proposal& out) { edit(out, *votes); },
                     [=, &graph](auto parts) { return advise_leaving(graph, headline, parts.front().worst); }});
  };
  add(leave, "Move this work off the default stream");
  const auto has_library_there = [](const Program& program) {
    return std::any_of(program.works.begin(), program.works.end(), [&](const GpuWork& work) {
      return program.on_legacy_stream(work.step) && program.steps[work.step].caller.library != model::Library::None;
    });
  };
  if (std::any_of(evidence.programs.begin(), evidence.programs.end(), has_library_there))
    add(stop_blocking, "Make the other streams non-blocking");
}

}  // namespace whywait::analysis
