// interference: kernels run slower beside communication or a copy than they do alone.
#include <cmath>

#include "analyzer/analysis/fixes/fix.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

bool forces_a_wave(const Graph& graph, OpId kernel, OpId neighbour) {
  const Shape own = graph.hardware.shape_of(kernel), other = graph.hardware.shape_of(neighbour);
  return is_kernel(graph.ops.kind[neighbour]) && own.known && other.known && fills_beside(own, other) > own.waves;
}

std::string word_waves(const Graph& graph, OpId kernel, OpId neighbour) {
  const Shape own = graph.hardware.shape_of(kernel), other = graph.hardware.shape_of(neighbour);
  const int sms = graph.process.devices[graph.process.device_of(kernel)].sm_count.value_or(0);
  return format(" Its neighbour's blocks lie on {} of the {} SMs, so it needs {} in place of {:.0f}.",
                std::llround(other.sms * static_cast<float>(sms)), sms,
                count_text(static_cast<std::uint64_t>(std::ceil(fills_beside(own, other))), "wave"), own.waves);
}

void spare_kernels(Proposal& out, const Interference& interference, Neighbour neighbour) {
  for (const StepId id : out.program.in_order()) {
    const GpuWork* work = out.program.work_of(id);
    if (work == nullptr || work->op == kNone || work->kind != model::OpKind::Compute ||
        out.program.steps[id].call == kNone)
      continue;
    const Interference::Measure* loss = interference.loss_of(work->op, neighbour);
    if (loss == nullptr) continue;
    // A launch that ran alone is spared too, since it would meet the neighbour once those before it are quicker.
    const OpId met = interference.neighbour_of(work->op, neighbour), other = met == kNone ? loss->neighbour : met;
    const Time excess = met == kNone ? 0 : work->recorded.length() - std::llround(loss->alone_ns);
    const Time lost = std::clamp<Time>(excess, 0, work->recorded.length());
    out.add(id, {{work->recorded.end - lost, work->recorded.end}, work->op, other},
            [&](Edit& edit) { edit.spare_from(id, neighbour); });
  }
}

Advice advise_interference(const Evidence& evidence, Neighbour neighbour, std::span<const Part> parts) {
  const Graph& graph = evidence.graph;
  const auto [when, kernel, other, call] = parts.front().worst;
  const Interference::Measure& loss = *evidence.interference.loss_of(kernel, neighbour);
  const std::string diagnosis = format(
      "{} takes {} beside {}, and {} alone (medians of {} and {} launches).{}{}", describe_op(graph.process, kernel),
      duration_text(loss.beside_ns), describe_op(graph.process, other), duration_text(loss.alone_ns), loss.beside,
      loss.alone,
      forces_a_wave(graph, kernel, other) ? word_waves(graph, kernel, other)
                                          : " No extra wave explains that; they also share the GPU's memory and power.",
      other_sites(graph, parts));
  return {neighbour == Neighbour::Copy ? "Keep copies from slowing these kernels"
                                       : "Keep communication from slowing these kernels",
          diagnosis,
          "The neighbour takes no longer than it does now. Losing the overlap may cost more than this gains."};
}

}  // namespace

void propose_less_interference(const Evidence& evidence, std::vector<Fix>& fixes) {
  for (const Neighbour neighbour : {Neighbour::Communication, Neighbour::Copy}) {
    const auto is_slowed = [&](const Program& program, StepId id) {
      const GpuWork* work = program.work_of(id);
      return work != nullptr && work->op != kNone && work->kind == model::OpKind::Compute &&
             evidence.interference.loss_of(work->op, neighbour) != nullptr;
    };
    if (!any_step(evidence, is_slowed)) continue;
    fixes.push_back({.cause = Cause::Interference,
                     .kind = "limit_interference",
                     .edit = [=](Proposal& out) { spare_kernels(out, evidence.interference, neighbour); },
                     .advise = [=](auto parts) { return advise_interference(evidence, neighbour, parts); },
                     .is_bound = true,
                     .least_bound = kLeastGain});
  }
}

}  // namespace whywait::analysis
