#include "analyzer/analysis/replay/replay.hpp"

#include <cmath>
#include <map>

#include "analyzer/analysis/statistics.hpp"

namespace whywait::analysis {

Replay::Replay(const Graph& graph, const Window& window)
    : graph_(graph), episodes_(sample_episodes(graph, window)), lags_(usual_lags(graph)) {
  double recorded = 0, replayed_directly = 0, anchored = 0, drift = 0;
  std::vector<double> start_errors;
  for (const Episode& episode : episodes_) {
    const Scene scene = stage(graph, episode, lags_, {.untraced = false});
    const Outcome outcome = simulate(scene);
    const auto length = static_cast<double>(scene.span.length());
    // Each episode begins where the one before it ended, so their errors add up.
    for (Index row = 0; row < scene.ops.size(); ++row) {
      const auto start = static_cast<double>(graph.ops.start[scene.ops[row].op] - scene.issue.start);
      start_errors.push_back(std::abs(drift + outcome.ops[row].start - start));
    }
    drift += scene.weight * (outcome.length - length);
    recorded += scene.weight * length;
    replayed_directly += std::min(1.0, scene.weight) * length;
    anchored += scene.weight * static_cast<double>(scene.anchored_ns);
  }
  traced_length_ = recorded + drift;
  // Shares of the steady part, which is what was replayed: start-up must not flatter them.
  quality_ = {.error = share_of(std::abs(drift), recorded),
              .start_error_p95 = share_of(quantile(std::move(start_errors), 0.95), recorded),
              .anchored = share_of(anchored, recorded),
              .sampled = ratio(replayed_directly, recorded).value_or(1)};
  untraced_ = run({});
}

const std::vector<Scene>& Replay::staged(Assumptions::Outlook outlook) const {
  std::vector<Scene>& scenes = scenes_[static_cast<std::size_t>(outlook)];
  while (scenes.size() < episodes_.size()) scenes.push_back(stage(graph_, episodes_[scenes.size()], lags_, {outlook}));
  return scenes;
}

Replay::Total Replay::run(const Edit& edit, Assumptions::Outlook outlook) const {
  Total total;
  Scene edited;
  for (const Scene& scene : staged(outlook)) {
    edited = scene;
    if (edit) edit(edited);
    const Outcome outcome = simulate(edited);
    total.length += scene.weight * outcome.length;
    total.circles += outcome.circles;
  }
  return total;
}

double Replay::busiest_resource() const {
  std::map<std::pair<Index, Index>, double> work;
  for (const Scene& scene : scenes()) {
    for (const SceneOp& op : scene.ops) {
      if (is_kernel(op.kind)) work[{kNone, op.stream.row()}] += scene.weight * op.work;
      if (op.engine == kNone && (is_transfer(op.kind) || op.kind == model::OpKind::Collective)) continue;
      const double load = op.shape.sms * std::min(1.0, op.shape.warps_per_sm / scene.saturating_warps);
      const double filled = 1 - op.last_wave * (1 - op.shape.last_slots / op.shape.slots);
      work[{op.device, op.engine}] += scene.weight * op.work * (op.engine == kNone ? load * filled : 1);
    }
  }
  double most = 0;
  for (const auto& [resource, total] : work) most = std::max(most, total);
  return most;
}

Preview Replay::preview(const Edit& edit, Time moment) const {
  const auto around = std::find_if(episodes_.begin(), episodes_.end() - 1,
                                   [&](const Episode& episode) { return episode.stretch.span.end > moment; });
  Scene scene = stage(graph_, *around, lags_, {.untraced = false});
  edit(scene);
  const Outcome outcome = simulate(scene);
  const auto on_clock = [&](const Outcome::Times& times) {
    return Interval{scene.issue.start + std::llround(times.start), scene.issue.start + std::llround(times.end)};
  };
  Preview preview{scene.span, {scene.span.start, scene.span.start + std::llround(outcome.length)}};
  for (Index row = 0; row < scene.ops.size(); ++row) {
    // A batched copy lives on in the one that took its bytes.
    if (scene.ops[row].work > 0 || !is_copy(scene.ops[row].kind)) {
      preview.operations.push_back({scene.ops[row].op, on_clock(outcome.ops[row]), scene.ops[row].moved});
    }
  }
  for (Index row = 0; row < scene.calls.size(); ++row) {
    if (outcome.calls[row].end > outcome.calls[row].start)
      preview.calls.push_back({scene.calls[row].call, on_clock(outcome.calls[row])});
  }
  return preview;
}

}  // namespace whywait::analysis
