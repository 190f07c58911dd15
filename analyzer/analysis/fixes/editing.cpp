#include "analyzer/analysis/fixes/editing.hpp"

#include <algorithm>

#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {

bool editable(const Graph& graph, CallId call) {
  if (call == kNone || (graph.calls.flags[call] & model::kInsideMpi) != 0) return false;
  const Index stack = graph.calls.stack[call];
  return stack >= graph.process.sites.size() || !graph.process.sites[stack].in_communication;
}

std::vector<Index> next_calls(const Scene& scene) {
  std::vector<Index> next(scene.calls.size(), kNone);
  for (Index row = 0; row < scene.calls.size(); ++row) {
    if (scene.calls[row].previous != kNone) next[scene.calls[row].previous] = row;
  }
  return next;
}

void CallEdits::finish() {
  std::erase_if(scene_.ties, [&](const Tie& tie) {
    return (blocks_call(tie.kind) || tie.kind == TieKind::Lock) && unblocked_[tie.to];
  });
  for (Index row = 0; row < scene_.calls.size(); ++row) {
    if (unblocked_[row]) scene_.calls[row].release = 0;
  }
  for (SceneOp& op : scene_.ops) {
    if (op.call != kNone) op.issue_offset = std::min(op.issue_offset, scene_.calls[op.call].cost);
  }
}

model::Dialect dialect_of(const Graph& graph, CallId call) {
  const model::Process& process = graph.process;
  if (process.identity.source == model::Source::Kineto) return model::Dialect::PyTorch;
  if (call == kNone) return model::Dialect::Cuda;
  const Index stack = graph.calls.stack[call];
  if (stack < process.sites.size() && process.sites[stack].dialect >= model::Dialect::PyTorch)
    return process.sites[stack].dialect;
  // Launches are recorded under the driver's names whoever makes them, so the program's other calls have to tell.
  const auto from_runtime = [&](const model::Api& api) { return process.strings[api.name].starts_with("cuda"); };
  return std::any_of(process.apis.begin(), process.apis.end(), from_runtime) ? model::Dialect::Cuda
                                                                             : model::Dialect::Driver;
}

double framework_gap(const Graph& graph, CallId call) {
  return dialect_of(graph, call) >= model::Dialect::PyTorch ? 200'000 : 20'000;
}

std::string snippet(const Graph& graph, CallId call, const Snippets& snippets) {
  const EnumArray<model::Dialect, const char*, 5> texts{
      {snippets.cuda, snippets.driver, snippets.pytorch, snippets.cupy, snippets.cuda}};
  return texts[dialect_of(graph, call)];
}

std::string other_sites(const Graph& graph, std::span<const Part> parts) {
  // One line may be reached through several stacks.
  std::set<std::pair<std::string, std::string>> places;
  for (const Part& part : parts) {
    if (part.sites.empty()) continue;
    const Place place = place_of(graph.process, part.sites.front().call);
    places.emplace(place.file, place.label);
  }
  return places.size() < 2 ? "" : format(" The same goes for {}.", count_text(places.size() - 1, "other site"));
}

}  // namespace whywait::analysis
