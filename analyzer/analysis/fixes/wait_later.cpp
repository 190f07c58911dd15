// collective: a stream waits for a collective at once, though its next work has nothing to do with it.
#include "analyzer/analysis/fixes/fix.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/program/collectives.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

/// For each line that makes a collective, the lines that are the first to use its data.
using Users = std::map<SiteKey, std::set<SiteKey>>;

/// Between the user's line and the launch lies nothing that lacks an `async_op`, or calls it for its own ends.
bool is_called_by_user(const Graph& graph, const Callers& callers, CallId call) {
  if (!callers.is_users(call)) return false;
  const model::Stack& stack = graph.process.stacks[graph.calls.stack[call]];
  return std::all_of(stack.begin(), stack.begin() + graph.process.sites[graph.calls.stack[call]].user_depth,
                     [&](const model::Frame& frame) {
                       const std::string& file = graph.process.strings[frame.file];
                       return frame.kind != model::FrameKind::Python || file.ends_with("distributed_c10d.py") ||
                              file.ends_with("c10d_logger.py");
                     });
}

/// The next call of its thread that needs the collective or may; none if the recorder stopped looking before.
CallId first_user(const Graph& graph, OpId collective) {
  constexpr Index kMostCallsPassed = 4096;
  const CallId launch = graph.ops.call[collective];
  for (CallId call = launch + 1; call < graph.calls.end_id() && call - launch < kMostCallsPassed; ++call) {
    if (graph.calls.thread[call] != graph.calls.thread[launch]) continue;
    if (is_sync(graph.process.api_kind(call))) return call;
    for (const OpId op : graph.order.ops_of(call)) {
      if (graph.ops.given[op] == kNone) return kNone;
      if (graph.ops.kind[op] == model::OpKind::Collective || share_a_buffer(graph.process, collective, op)) return call;
    }
  }
  return kNone;
}

Users find_users(const Graph& graph) {
  constexpr int kMostLookedAt = 64;  // Of each line's collectives.
  const Callers callers(graph.process);
  Users users;
  std::map<SiteKey, int> looked_at;
  for (const OpId op : graph.ops.ids().reversed()) {
    const CallId call = graph.ops.call[op];
    if (graph.ops.kind[op] != model::OpKind::Collective || call == kNone || !shows_its_data(graph.process, op))
      continue;
    const auto messages = messages_of(graph.process, op);
    if (messages.empty() || is_one_to_one(messages.front().pattern) ||
        ++looked_at[callers.site_of(call, op)] > kMostLookedAt || !is_called_by_user(graph, callers, call))
      continue;
    if (const CallId user = first_user(graph, op); user != kNone)
      users[callers.site_of(call, op)].insert(callers.site_of(user, graph.order.op_of(user)));
  }
  return users;
}

/// The wait goes before the first call of a line that uses the data, if a kernel comes before that.
StepId place_for_wait(const Program& program, StepId collective, const std::set<SiteKey>& users) {
  bool passes_a_kernel = false;
  const StepId last = steps_of_collective(program, collective).back();
  for (StepId id = program.steps[last].next; id != kNone; id = program.steps[id].next) {
    const Step& step = program.steps[id];
    if (step.opens_iteration || step.kind == StepKind::Message) break;
    if (step.kind == StepKind::HostWork || step.kind == StepKind::Glue) continue;
    if (users.contains(step.site) || step.waits() || is_librarys(step)) return passes_a_kernel ? id : kNone;
    passes_a_kernel |= step.work != kNone && program.work_of(id)->kind == model::OpKind::Compute;
  }
  return kNone;
}

void wait_at_users(Proposal& out, const Users& users) {
  const Program& program = out.program;
  for (const StepId id : program.in_order()) {
    const Step& step = program.steps[id];
    const auto found = users.find(step.site);
    if (found == users.end() || step.kind != StepKind::Issue || step.graph != InGraph::No) continue;
    const GpuWork& work = *program.work_of(id);
    const StepId user = work.kind == model::OpKind::Collective && work.route == Route::Same
                            ? place_for_wait(program, id, found->second)
                            : kNone;
    const StepId next = user == kNone ? kNone : program.next_issue(id);
    if (next == kNone || program.work_of(next)->recorded.start + kClockSlack < work.recorded.end) continue;
    out.add(id, {work.recorded, program.work_of(next)->op, work.op, program.steps[user].call},
            [&](Edit& edit) { edit.wait_later(id, user); });
  }
}

Advice advise_waiting_later(const Graph& graph, std::span<const Part> parts) {
  const SeenWait& worst = parts.front().worst;
  return {"Wait for this collective only where its result is used",
          format("{} waited {} for {}, with which it shares no buffer. Nothing needs that before {}.{}",
                 describe_op(graph.process, worst.waiter), duration_text(worst.when.length()),
                 describe_op(graph.process, worst.blocker), describe_call(graph.process, worst.call),
                 other_sites(graph, parts))};
}

}  // namespace

void propose_waiting_later(const Evidence& evidence, std::vector<Fix>& fixes) {
  const Graph& graph = evidence.graph;
  if (graph.process.messages.empty()) return;
  const auto users = std::make_shared<const Users>(find_users(graph));
  if (!users->empty())
    fixes.push_back({Cause::Collective, "wait_later", [users](Proposal& out) { wait_at_users(out, *users); },
                     [&graph](auto parts) { return advise_waiting_later(graph, parts); }});
}

}  // namespace whywait::analysis
