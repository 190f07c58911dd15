#include "analyzer/analysis/safety/wording.hpp"

#include <algorithm>

#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

constexpr std::size_t kPairsWorded = 6, kPairsListed = 50;

std::string describe(const Graph& graph, StepName name) {
  if (name.op != kNone) return describe_op(graph.process, name.op);
  if (name.call == kNone) return "the host code";
  return (name.host_work ? "the host code after " : "") + describe_call(graph.process, name.call);
}

std::string word_doubt(const Graph& graph, Doubt doubt, StepName name) {
  switch (doubt) {
    case Doubt::SecondBuffer:
      return format(
          "The {} can take two buffers in turn: each round fills its buffer whole, and nothing reads it after that "
          "round.",
          describe(graph, name));
    case Doubt::MergedCopies:
      return format(
          "The pieces, such as the {}, lie side by side or can be packed, and none depends on the host's having seen "
          "another.",
          describe(graph, name));
    case Doubt::FrozenArguments:
      return format(
          "From {} on, every call gets the same arguments each time, those passed by value included: a graph "
          "freezes them, and the trace does not show them. The host code between these calls only issues them, "
          "since it will run once.",
          describe(graph, name));
    case Doubt::KeptModule:
      return format("Nothing relies on {} to reset the module's variables.", describe(graph, name));
    case Doubt::SharedContext:
      return "No thread relies on having its own copy of a __device__ variable, or on faults being kept apart.";
    case Doubt::UnseenOrderings:
      return format("No wait that this trace does not show, or shows without its event, orders {}.",
                    describe(graph, name));
    case Doubt::TooWide: break;
  }
  return "The change loses no ordering: there are too many streams and threads to check that.";
}

const char* word_need(Need need) {
  switch (need) {
    case Need::BeforeMessage: return "the last wait before an MPI call, which may send what the GPU wrote";
    case Need::Collective: return "the wait for a collective's result";
    case Need::UnseenWork: return "a wait for work that the trace does not show";
    default: return "the iteration's last wait, and its result may decide what the host does next";
  }
}

std::string word_refusal(const Graph& graph, Objection objection, const Judgement::Refusal& refusal) {
  const std::string first = describe(graph, refusal.first), second = describe(graph, refusal.second);
  const std::string wait = refusal.second.call == kNone ? second : describe_call(graph.process, refusal.second.call);
  switch (objection) {
    case Objection::DropsNeededWait: return format("{} is {}.", wait, word_need(refusal.need));
    case Objection::PartsKernels:
      return format("It parts {} from {}, two kernels of one stream, and the trace does not show their data.", first,
                    second);
    case Objection::PartsCollective:
      return format("It parts {} from {}, and a collective keeps its order.", first, second);
    case Objection::CapturesWait:
      return graph.process.api_kind(refusal.second.call) == model::ApiKind::Free
                 ? format("A graph cannot span {}, which waits for the device.", wait)
                 : format("A graph cannot span a wait for a result, as in {}.", wait);
    case Objection::CapturesChanges: break;
  }
  return format("A graph freezes grids and sizes, and those of {} change from one time to the next.", first);
}

}  // namespace

std::vector<LostOrdering> list_lost_orderings(const Graph& graph, const Judgement& judgement) {
  std::vector<LostOrdering> listed;
  for (const LostPair& pair : judgement.lost()) {
    LostOrdering ordering{describe(graph, pair.first), describe(graph, pair.second)};
    if (pair.second.op != kNone) {
      const bool twins = pair.first.op != kNone && ordering.first == ordering.second;
      ordering.second = format("the next {}{}", ordering.second, twins ? " of another stream" : "");
    }
    if (std::find(listed.begin(), listed.end(), ordering) == listed.end()) listed.push_back(std::move(ordering));
    if (listed.size() == kPairsListed) break;
  }
  return listed;
}

std::string word_conditions(const Graph& graph, const Judgement& judgement) {
  std::string text;
  const std::vector<LostOrdering> lost = list_lost_orderings(graph, judgement);
  for (std::size_t at = 0; at < std::min(lost.size(), kPairsWorded); ++at) {
    text += format("{}{} and {}", at == 0 ? "These, which lose their order, share no data that either writes: " : "; ",
                   lost[at].first, lost[at].second);
  }
  if (lost.size() > kPairsWorded)
    text += format("; and {}{} more pairs, which --format json lists", lost.size() == kPairsListed ? "at least " : "",
                   lost.size() - kPairsWorded);
  if (!lost.empty()) text += ". Nor do the steps around them, as far as the nearest wait that stays.";
  for (const auto& [doubt, name] : judgement.doubts())
    text += (text.empty() ? "" : " ") + word_doubt(graph, doubt, name);
  return text;
}

std::string word_refusals(const Graph& graph, const Judgement::Refusals& refusals) {
  std::string text;
  for (const auto& [objection, refusal] : refusals) {
    // All that stands in a graph's way has to go. Of the rest, one follows from another.
    if (text.empty() || objection == Objection::CapturesChanges)
      text += (text.empty() ? "" : " ") + word_refusal(graph, objection, refusal);
  }
  return text;
}

}  // namespace whywait::analysis
