// stream_order: give the uploads and the downloads of a stream that also computes a stream each. Events keep each
// copy in order with its own kernels, and free its buffer for the round after next.
#include <algorithm>

#include "analyzer/analysis/fixes/fix.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

using model::OpKind;

/// An upload waits behind what came before it, and a download holds up what comes after.
SeenWait turn_taken(const Graph& graph, OpId copy) {
  const OpId next = graph.order.next_in_stream[copy];
  const OpId waiter = graph.ops.kind[copy] == OpKind::D2H && next != kNone ? next : copy;
  const Wait& wait = graph.waits[waiter];
  const bool cut = wait.dependency != kNone && (waiter != copy || graph.ops.kind[copy] == OpKind::H2D);
  const Time since = !cut ? wait.ready : std::clamp(graph.ops.start[wait.dependency], wait.issued, wait.ready);
  return {{since, wait.ready}, waiter, wait.dependency, graph.ops.call[copy]};
}

/// What one stream's copies of one direction wait for, from round to round. A round lasts until its next kernel.
struct Rounds {
  StepId latest = kNone, before = kNone;  // The records of this round and of the last.
  LocalStreamId side = kNone;
  CallId launch = kNone;  // The graph launch that they are in.
  bool open = false;

  void record(StepId event) {
    if (!std::exchange(open, true)) before = latest;
    latest = event;
  }
};

class CopyMover {
 public:
  explicit CopyMover(Proposal& out) : out_(out), program_(out.program), lanes_(program_.streams.size()) {
    for (const GpuWork& work : program_.works) lanes_[work.stream].computes |= is_kernel(work.kind) && work.op != kNone;
  }

  void move() {
    for (const StepId id : program_.in_order()) {
      const Step step = program_.steps[id];
      if (step.stream == kNone || step.stream >= lanes_.end_id() || step.inserted) continue;
      Lane& lane = lanes_[step.stream];
      const GpuWork* work = program_.work_of(id);
      const bool ends_graph = step.graph == InGraph::Chain && program_.steps[step.next].graph != InGraph::Chain;
      if (work != nullptr && movable(step, *work, lane)) {
        out_.add(id, turn_taken(out_.graph, work->op), [&](Edit& edit) {
          work->kind == OpKind::H2D ? move_upload(edit, id, lane.up) : move_download(edit, id, lane.down);
          lane.last_moved = id;
        });
      } else if (work != nullptr) {
        lane.up.open = lane.down.open = false;
      } else if (lane.down.latest != kNone && (step.kind == StepKind::Record || step.awaits == Awaits::Stream)) {
        join(lane, before(id), step.stream);
      }
      if (ends_graph && lane.down.latest != kNone) join(lane, after(id), step.stream);
    }
  }

 private:
  struct Lane {
    bool computes = false;
    Rounds up, down;
    StepId last_moved = kNone;
  };

  bool movable(const Step& step, const GpuWork& work, const Lane& lane) const {
    return (work.kind == OpKind::H2D || work.kind == OpKind::D2H) && lane.computes && work.bytes > kSmallCopyBytes &&
           step.call != kNone && step.graph != InGraph::Branching;
  }

  /// A graph's branches begin with its launch.
  void enter(Edit& edit, StepId copy, Rounds& rounds, std::string_view name) {
    const Step step = program_.steps[copy];
    rounds.side = edit.side_stream(copy, name);
    if (step.graph != InGraph::Chain || std::exchange(rounds.launch, step.call) == step.call) return;
    rounds.latest = rounds.before = kNone;
    StepId first = copy;
    while (program_.steps[program_.steps[first].previous].graph == InGraph::Chain)
      first = program_.steps[first].previous;
    edit.fork(first, step.stream, rounds.side);
  }

  /// Where the buffers are recorded, the validator says which are used again too soon.
  void add_buffer_unless_seen(Edit& edit, StepId copy) {
    const GpuWork& work = *program_.work_of(copy);
    if (work.sight == Sight::Unknown) edit.add_buffer(copy);
  }

  void move_upload(Edit& edit, StepId copy, Rounds& rounds) {
    const LocalStreamId compute = program_.steps[copy].stream;
    enter(edit, copy, rounds, "upload_stream");
    rounds.record(edit.record(before(copy), compute, "used[(turn + 1) % 2]"));
    edit.wait(before(copy), rounds.side, rounds.before, "used[turn % 2]");
    add_buffer_unless_seen(edit, copy);
    edit.move_to_stream(copy, rounds.side);
    edit.order(after(copy), rounds.side, after(copy), compute, "uploaded");
  }

  void move_download(Edit& edit, StepId copy, Rounds& rounds) {
    const LocalStreamId compute = program_.steps[copy].stream;
    enter(edit, copy, rounds, "download_stream");
    edit.order(before(copy), compute, before(copy), rounds.side, "computed");
    add_buffer_unless_seen(edit, copy);
    edit.move_to_stream(copy, rounds.side);
    rounds.record(edit.record(after(copy), rounds.side, "downloaded[turn % 2]"));
    edit.wait(after(copy), compute, rounds.before, "downloaded[(turn + 1) % 2]");
  }

  /// Whoever waits for the stream has waited for its downloads too.
  void join(Lane& lane, Spot spot, LocalStreamId compute) {
    out_.add(lane.last_moved, {}, [&](Edit& edit) { edit.join(spot, lane.down.side, compute); });
    lane.down.latest = kNone;
  }

  Proposal& out_;
  const Program& program_;
  Table<LocalStreamId, Lane> lanes_;
};

/// The copy that a wait is about: the one that waited, or the download before it.
OpId copy_in(const Graph& graph, const SeenWait& seen) {
  const OpId before = graph.order.previous_in_stream[seen.waiter];
  const bool waited = graph.ops.call[seen.waiter] == seen.call && is_transfer(graph.ops.kind[seen.waiter]);
  return waited || before == kNone ? seen.waiter : before;
}

Advice advise_copy_streams(const Graph& graph, std::span<const Part> parts) {
  const model::Process& process = graph.process;
  const SeenWait& worst = parts.front().worst;
  const OpId copy = copy_in(graph, worst);
  std::string diagnosis = format("The {} is on {} with the kernels, and a stream runs one thing at a time",
                                 describe_op(process, copy), stream_label(process, graph.ops.stream[copy]));
  if (worst.blocker != kNone && worst.when.length() > 0 && (copy == worst.waiter || copy == worst.blocker)) {
    diagnosis += format(": {} waited {} behind {}, though they use different hardware", op_name(process, worst.waiter),
                        duration_text(worst.when.length()), describe_op(process, worst.blocker));
  }
  return {"Move these copies to a stream of their own", diagnosis + "." + other_sites(graph, parts)};
}

}  // namespace

void propose_copy_streams(const Evidence& evidence, std::vector<Fix>& fixes) {
  fixes.push_back({Cause::StreamOrder, "copy_streams", [](Proposal& out) { CopyMover(out).move(); },
                   [&graph = evidence.graph](auto parts) { return advise_copy_streams(graph, parts); }});
}

}  // namespace whywait::analysis
