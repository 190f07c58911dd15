// collective: the GPU idles during a halo exchange, though most of a kernel's cells have nothing to do with it.
#include "analyzer/analysis/fixes/fix.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/program/collectives.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/model/words.hpp"

namespace whywait::analysis {
namespace {

using model::OpKind;

bool is_between_neighbours(const Graph& graph, const Step& step) {
  return step.kind == StepKind::Message && starts_with_any(graph.process.api_name(step.call),
                                                           "MPI_Send MPI_Isend MPI_Ssend MPI_Issend MPI_Recv MPI_Irecv "
                                                           "MPI_Start MPI_Wait MPI_Test MPI_Neighbor_ MPI_Ineighbor_");
}

/// Whether the user's own kernel is large enough to have an interior, and is given memory that the halo is in.
bool has_interior(const Graph& graph, const Program& program, StepId id, double halo_bytes,
                  std::span<const StepId> halo) {
  constexpr double kCellBytes = 4;
  const Step& step = program.steps[id];
  const GpuWork& work = *program.work_of(id);
  if (work.kind != OpKind::Compute || !step.caller.is_direct() || step.graph != InGraph::No || step.moved ||
      work.shape.waves < 2 || halo_bytes <= 0)
    return false;
  const auto shares = [&](StepId other) { return share_a_buffer(graph.process, work.op, program.work_of(other)->op); };
  return kCellBytes * count_threads(graph.process.launches[graph.ops.launch[work.op]]) >= kInteriorRatio * halo_bytes &&
         (work.sight != Sight::Seen || halo.empty() || std::ranges::any_of(halo, shares));
}

/// What the MPI calls from `first` to `last` received, if they also sent.
double bytes_swapped(const model::Process& process, CallId first, CallId last) {
  std::array<double, 2> ways{};
  auto message = std::partition_point(process.messages.begin(), process.messages.end(), [&](const model::Message& one) {
    return one.kernel != kNone || one.posted < first;
  });
  for (; message != process.messages.end() && message->posted <= last; ++message)
    ways[message->pattern == model::Pattern::Receive] += static_cast<double>(message->bytes.value_or(0));
  return ways[0] > 0 ? ways[1] : 0;
}

/// From an exchange's first call of MPI's: more of those, uploads and small kernels, and then the kernel.
StepId follow_mpi_exchange(Proposal& out, StepId first) {
  constexpr std::size_t kMostUnpacking = 8;
  const Program& program = out.program;
  std::vector<StepId> arrivals;
  StepId last = first, id = first;
  std::size_t unpacking = 0;
  for (; id != kNone && unpacking <= kMostUnpacking; id = program.steps[id].next) {
    const Step& step = program.steps[id];
    if (step.kind == StepKind::Message && !is_between_neighbours(out.graph, step)) break;
    if (step.kind == StepKind::Message) last = id;
    if (step.work == kNone || step.caller.library == model::Library::Mpi) continue;
    const GpuWork& work = *program.work_of(id);
    if (work.op == kNone || (work.kind != OpKind::H2D && work.kind != OpKind::Compute)) break;
    const CallId from = program.steps[first].call, to = program.steps[last].call;
    if (has_interior(out.graph, program, id, bytes_swapped(out.graph.process, from, to), arrivals)) {
      const SeenWait seen{{out.graph.calls.start[from], out.graph.calls.end[to]}, work.op, kNone, to};
      out.add(id, seen, [&](Edit& edit) { edit.start_interior_before(first, arrivals, id); });
      break;
    }
    if (work.kind == OpKind::Compute && work.shape.waves > 1) break;
    unpacking += work.kind == OpKind::Compute;
    arrivals.push_back(id);
  }
  return last;
}

/// A kernel, perhaps a small download of what it has summed, and then NCCL's sends and receives in its stream.
void precede_nccl_exchange(Proposal& out, StepId exchange) {
  const Program& program = out.program;
  const GpuWork& work = *program.work_of(exchange);
  std::array<double, 2> ways{};
  for (const model::Message& message : messages_of(out.graph.process, work.op)) {
    if (is_one_to_one(message.pattern))
      ways[message.pattern == model::Pattern::Receive] += static_cast<double>(message.bytes.value_or(0));
  }
  StepId kernel = program.previous_issue(exchange);
  if (kernel != kNone && program.work_of(kernel)->kind == OpKind::D2H &&
      program.work_of(kernel)->bytes <= kSmallCopyBytes && !program.blocks(kernel))
    kernel = program.previous_issue(kernel);
  if (kernel == kNone || ways[0] == 0 || program.steps[kernel].stream != program.steps[exchange].stream ||
      !has_interior(out.graph, program, kernel, ways[1], {&exchange, 1}))
    return;
  out.add(kernel, {work.recorded, program.work_of(kernel)->op, work.op, program.steps[exchange].call},
          [&](Edit& edit) { edit.finish_interior_beside(kernel, exchange); });
}

void overlap_halos(Proposal& out) {
  const Program& program = out.program;
  StepId passed = kNone;
  for (const StepId id : program.in_order()) {
    const Step& step = program.steps[id];
    if (is_between_neighbours(out.graph, step) && (passed == kNone || id > passed)) {
      passed = follow_mpi_exchange(out, id);
    } else if (step.kind == StepKind::Issue && step.caller.library == model::Library::Nccl &&
               program.work_of(id)->kind == OpKind::Collective) {
      precede_nccl_exchange(out, id);
    }
  }
}

Advice advise_halo(const Graph& graph, std::span<const Part> parts) {
  const SeenWait& worst = parts.front().worst;
  return {"Update the interior during the halo exchange",
          format("{} and the exchange at {} take turns, though only the kernel's edges can have to do with it. The "
                 "exchange takes up to {}.{}",
                 describe_op(graph.process, worst.waiter), describe_call(graph.process, worst.call),
                 duration_text(worst.when.length()), other_sites(graph, parts))};
}

}  // namespace

void propose_overlapping_halo(const Evidence& evidence, std::vector<Fix>& fixes) {
  if (std::ranges::any_of(evidence.graph.process.messages,
                          [](const model::Message& message) { return is_one_to_one(message.pattern); }))
    fixes.push_back({Cause::Collective, "overlap_halo", overlap_halos,
                     [&graph = evidence.graph](auto parts) { return advise_halo(graph, parts); }});
}

}  // namespace whywait::analysis
