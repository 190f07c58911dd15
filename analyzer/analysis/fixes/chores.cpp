#include "analyzer/analysis/fixes/chores.hpp"

#include "analyzer/analysis/host/deed_names.hpp"
#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {

double total_chores(const Evidence& evidence, Activity activity) {
  double total = 0;
  for (const Program& program : evidence.programs) {
    for (const Chore& chore : *program.chores) {
      const double cost = chore.in_tail ? program.tail : program.steps[chore.step].cost;
      total += chore.activity == activity && !chore.is_echo ? program.weight * chore.share * cost : 0;
    }
  }
  return total;
}

void edit_chores(Proposal& out, Activity activity, const std::function<void(Edit&, const Chore&)>& verbs) {
  for (const Chore& chore : *out.program.chores) {
    if (chore.activity == activity) out.add(chore, [&](Edit& edit) { verbs(edit, chore); });
  }
}

void propose_remedy(const Evidence& evidence, std::vector<Fix>& fixes, Activity activity, Remedy remedy, Fix fix) {
  if (total_chores(evidence, activity) <= 0) return;
  fix.edit = [=](Proposal& out) {
    edit_chores(out, activity, [&](Edit& edit, const Chore& chore) { edit.relieve(chore, remedy); });
  };
  fixes.push_back(std::move(fix));
}

std::string word_exposure(const Evidence& evidence, std::span<const Part> parts) {
  double waited = 0;
  for (const Part& part : parts) waited += part.waited;
  const std::string share = percent_text(share_of(waited, evidence.window.steady_part().length()));
  const std::size_t iterations = evidence.window.iterations.size();
  if (iterations == 0) return format("{}, {} of the time", duration_text(waited), share);
  return format("{} an iteration, {} of the time", duration_text(waited / static_cast<double>(iterations)), share);
}

std::string word_place(const Part& part) {
  const Place& place = *part.host_code;
  const bool has_own =
      place.label.starts_with("between ") || place.label.starts_with("before ") || place.label.starts_with("after ");
  if (place.label.starts_with("enumerate(DataLoader)")) return "in this loop";
  return has_own ? place.label : format("{} {}", place.line != 0 ? "at" : "in", place.label);
}

std::string word_slowest(const Evidence& evidence, const std::function<bool(const Deed&)>& counts,
                         std::string_view lead) {
  constexpr double kWorthNaming = 0.15;
  const Graph& graph = evidence.graph;
  std::vector<Portion> portions = graph.profile.totals(graph.profile.lead(), evidence.window.steady_part());
  std::erase_if(portions, [&](const Portion& portion) { return !counts(graph.profile[portion.deed]); });
  const auto [frame, share] = slowest_function(graph.process, graph.profile, portions);
  if (frame == nullptr || share < kWorthNaming) return "";
  return format(" {} {}, with {}.", lead, describe_frame(graph.process, *frame), percent_text(share));
}

}  // namespace whywait::analysis
