// collective: a loop sums its tensors one by one, and each all-reduce pays its latency and its launch.
#include "analyzer/analysis/fixes/beyond_sample.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/program/collectives.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/model/words.hpp"

namespace whywait::analysis {
namespace {

constexpr std::uint64_t kLargestBucketed = 1 << 20;  // As the snippet says.

bool is_users_all_reduce(const Graph& graph, const Program& program, StepId id) {
  const Step& step = program.steps[id];
  return step.kind == StepKind::Issue && step.graph == InGraph::No && is_librarys(step) &&
         is_all_reduce(graph.process, program.work_of(id)->op) &&
         !is_made_in(graph.process, step.call, "c10d::Reducer AccumulateGrad fsdp FSDP SyncBatchNorm");
}

std::optional<std::uint64_t> communicator_of(const Graph& graph, const Program& program, StepId id) {
  const auto messages = messages_of(graph.process, program.work_of(id)->op);
  return messages.empty() ? std::nullopt : std::optional(messages.front().communicator);
}

/// A copy or a scaling of one tensor. Anything more may compute the next tensor from the last sum.
bool only_prepares(const Graph& graph, const GpuWork& work) {
  return work.op != kNone && (work.kind == model::OpKind::D2D || work.kind == model::OpKind::Memset ||
                              (work.kind == model::OpKind::Compute &&
                               contains_any(graph.process.strings[graph.ops.name[work.op]], "elementwise_kernel")));
}

/// The all-reduce of the same loop that comes next, if any.
StepId next_of_loop(const Graph& graph, const Program& program, StepId from) {
  std::size_t between = 0;
  for (StepId id = program.steps[from].next; id != kNone; id = program.steps[id].next) {
    const Step& step = program.steps[id];
    if (step.waits() || step.opens_iteration || step.kind == StepKind::Message) break;
    if (step.work == kNone) continue;
    if (step.site == program.steps[from].site && step.stream == program.steps[from].stream &&
        is_users_all_reduce(graph, program, id))
      return communicator_of(graph, program, id) == communicator_of(graph, program, from) ? id : kNone;
    if (!only_prepares(graph, *program.work_of(id)) || ++between > kMostBetweenBucketed) break;
  }
  return kNone;
}

/// A large tensor gains nothing by being copied into a bucket, and is better sent while the loop goes on.
void keep_small(const Graph& graph, const Program& program, std::vector<StepId>& loop) {
  constexpr double kSmallTimesLatency = 10;  // Where the trace has no sizes.
  std::vector<double> times;
  times.reserve(loop.size());
  for (const StepId id : loop) times.push_back(program.work_of(id)->duration);
  const double latency = quantile(std::move(times), 0.1);
  std::erase_if(loop, [&](StepId id) {
    const auto bytes = bytes_of(graph.process, program.work_of(id)->op);
    return bytes ? *bytes > kLargestBucketed : program.work_of(id)->duration > kSmallTimesLatency * latency;
  });
}

void bucket_loops(Proposal& out) {
  const Program& program = out.program;
  std::set<StepId> taken;
  for (const StepId first : program.in_order()) {
    if (taken.contains(first) || !is_users_all_reduce(out.graph, program, first)) continue;
    std::vector<StepId> loop;
    for (StepId id = first; id != kNone; id = next_of_loop(out.graph, program, id)) loop.push_back(id);
    taken.insert(loop.begin(), loop.end());
    if (is_python(program.steps[first].caller.dialect)) keep_small(out.graph, program, loop);
    if (loop.size() < kFewestToBucket) continue;
    const GpuWork &earliest = *program.work_of(loop.front()), &last = *program.work_of(loop.back());
    out.add(program.steps[first].site, loop, {{earliest.recorded.start, last.recorded.end}, last.op, earliest.op},
            [&](Edit& edit) { edit.bucket(loop); });
  }
}

Advice advise_bucket(const Evidence& evidence, std::span<const Part> parts) {
  const Graph& graph = evidence.graph;
  const SeenWait worst = whole_run(evidence, parts.front());
  std::uint64_t count = 0;
  std::vector<double> sizes;
  for (OpId op = worst.blocker; op != kNone && op <= worst.waiter; op = graph.order.next_in_stream[op]) {
    count += graph.ops.kind[op] == model::OpKind::Collective;
    if (const auto bytes = bytes_of(graph.process, op)) sizes.push_back(static_cast<double>(*bytes));
  }
  return {
      "Make one all-reduce of the small ones",
      format("{} follow each other, taking {} in all{}: {}. Each pays a launch, and a round trip between the ranks.{}",
             count_text(count, "all-reduce"),
             duration_text(graph.ops.end[worst.waiter] - graph.ops.start[worst.blocker]),
             sizes.empty() ? "" : format(", the median one for {}", bytes_text(median(sizes))),
             describe_op(graph.process, worst.waiter), other_sites(graph, parts))};
}

}  // namespace

void propose_bucketing(const Evidence& evidence, std::vector<Fix>& fixes) {
  const Graph& graph = evidence.graph;
  if (any_step(evidence, [&](const Program& program, StepId id) { return is_users_all_reduce(graph, program, id); }))
    fixes.push_back({.cause = Cause::Collective,
                     .kind = "bucket_collectives",
                     .edit = bucket_loops,
                     .advise = [=](auto parts) { return advise_bucket(evidence, parts); },
                     .only_removes_calls = true});
}

}  // namespace whywait::analysis
