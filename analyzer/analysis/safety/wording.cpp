#include "analyzer/analysis/safety/wording.hpp"

#include <algorithm>

#include "analyzer/analysis/buffer_names.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/safety/sharing_words.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

constexpr std::size_t kPairsWorded = 6, kPairsListed = 50, kSuspectsWorded = 4, kArgumentsWorded = 4;

std::string word_doubt(const Graph& graph, Doubt doubt, StepName name) {
  switch (doubt) {
    case Doubt::SecondBuffer:
      return format(
          "The {} can take two buffers in turn: each round fills its buffer whole, and nothing reads it after that "
          "round.",
          describe_step(graph, name));
    case Doubt::SecondSource:
      return format("The host fills the source of the {} whole each round, so two can take turns.",
                    describe_step(graph, name));
    case Doubt::MergedNeighbours:
      return format(
          "None of the pieces, such as the {}, depends on the host's having seen another. They lie side by side at "
          "both ends.",
          describe_step(graph, name));
    case Doubt::Chunks:
      return format(
          "Each part of what {} writes depends only on the same part of what is split, and likewise for any kernel "
          "after it: no neighbours, no sum over all, and any index that it computes with is offset by the chunk's.",
          describe_step(graph, name));
    case Doubt::SameSource:
      return format(
          "The host does not change the source of the {} between uploads. A sample of it was the same each time, which "
          "misses a change to a few elements.",
          describe_step(graph, name));
    case Doubt::RoundTrip:
      return format("The {} brings back just what was downloaded, with nothing changed by the host. {}",
                    describe_step(graph, name),
                    graph.process.buffers.recorded
                        ? "The trace does not show a change to a few elements."
                        : "It also goes to the place that it came from. The trace shows only that their sizes match.");
    case Doubt::UnreadDownload:
      return format(
          "The host reads nothing of the {} in the rounds that leave it out. Any part that it does read is "
          "still downloaded.",
          describe_step(graph, name));
    case Doubt::ResultAfterCopy:
      return format("The host does not use the buffer of the {} until the next copy has been made too.",
                    describe_step(graph, name));
    case Doubt::ResultARoundLater:
      return format(
          "Neither the next round's input nor whether there is one depends on the result at {}, which the host gets a "
          "round later.",
          describe_call(graph.process, name.call));
    case Doubt::RarerTest:
      return format(
          "The host uses the result at {} only to decide when to stop, and passes it to no kernel. Once it says to "
          "stop, it goes on saying so. The loop may then run some iterations more, which changes its count and any "
          "result that has not stopped moving.",
          describe_call(graph.process, name.call));
    case Doubt::ParallelTasks:
      return format(
          "The functions of {} may run beside each other, and beside other host functions: what they share has a lock.",
          describe_call(graph.process, name.call));
    case Doubt::Bucket:
      return format(
          "No tensor of {} is computed from the sum of an earlier one, and the host reads none in between. Every rank "
          "makes the same change, and has room for a copy of the tensors.",
          describe_step(graph, name));
    case Doubt::LaterWait:
      return format(
          "Until the wait, nothing uses the tensors of {} on another stream, or on a path that this run did not take.",
          describe_step(graph, name));
    case Doubt::Interior:
      return format(
          "{} can be given a range of cells, as a stencil can. Those of the interior need nothing that arrives, and "
          "none of them is sent. A sum over the cells comes out the same from two launches.",
          describe_step(graph, name));
    case Doubt::PartlySeenArguments:
      return "No other argument changes in the iterations that the recorder did not look at; --all-buffers records "
             "them all.";
    case Doubt::StaticArrays:
      return "Every array that comes into the graph is copied into a static one first, or stays where it is.";
    case Doubt::MergedCopies:
      return format(
          "The pieces, such as the {}, lie side by side or can be packed, and none depends on the host's having seen "
          "another.",
          describe_step(graph, name));
    case Doubt::FrozenArguments:
      return format(
          "From {} on, every call gets the same arguments each time, those passed by value included: a graph "
          "freezes them, and the trace does not show that they repeat.",
          describe_step(graph, name));
    case Doubt::KeptModule:
      return format("Nothing relies on {} to reset the module's variables.", describe_step(graph, name));
    case Doubt::SharedContext:
      return "No thread relies on having its own copy of a __device__ variable, or on faults being kept apart.";
    case Doubt::UnseenOrderings:
      return format("No wait that this trace does not show, or shows without its event, orders {}.",
                    describe_step(graph, name));
    case Doubt::TooWide: break;
  }
  return "The change loses no ordering: there are too many streams and threads to check that.";
}

std::string word_refusal(const Graph& graph, Objection objection, const Judgement::Refusal& refusal) {
  const std::string first = describe_step(graph, refusal.first), second = describe_step(graph, refusal.second);
  const std::string wait = refusal.second.call == kNone ? second : describe_call(graph.process, refusal.second.call);
  switch (objection) {
    case Objection::DropsNeededWait: return format("{} is {}.", wait, word_need(refusal.need));
    case Objection::PartsKernels:
      return format("It parts {} from {}, two kernels of one stream, and the trace does not show their data.", first,
                    second);
    case Objection::PartsCollective:
      return format("It parts {} from {}, and a collective keeps its order.", first, second);
    case Objection::BucketsDependent:
      return format("What {} is given comes from the result of an earlier {}, so they cannot be one.", second, first);
    case Objection::CapturesWait:
      return graph.process.api_kind(refusal.second.call) == model::ApiKind::Free
                 ? format("A graph cannot span {}, which waits for the device.", wait)
                 : format("A graph cannot span a wait for a result, as in {}.", wait);
    case Objection::CapturesArgument:
      return format(
          "A graph would freeze {}, which changes from step to step. The library has to read it from GPU memory first, "
          "as with "
          "CUBLAS_POINTER_MODE_DEVICE, or be given the same buffers each time.",
          describe_argument(graph.process, refusal.first.op, refusal.parameter));
    case Objection::ReadsOtherBuffer:
      return format("It takes two buffers in turn for {}, and {} reads what would be in the other.",
                    describe_use(graph.process, refusal.first.op, *refusal.first.use), second);
    case Objection::ReusesBlock:
      if (refusal.first.use == nullptr)
        return format("The {} fills {}, whose memory earlier work on its old stream may still be using.", second,
                      describe_use(graph.process, refusal.second.op, *refusal.second.use));
      [[fallthrough]];
    case Objection::Races: return format("It would race: {}", word_race(graph, refusal.first, refusal.second));
    case Objection::RefillsHostBuffer:
      return format(
          "It would race: the {} uses {} again each round, so the host presumably {} in between, and that would no "
          "longer wait "
          "for the copy.",
          first, describe_use(graph.process, refusal.first.op, *refusal.first.use),
          graph.ops.kind[refusal.first.op] == model::OpKind::H2D ? "refills it" : "reads it");
    case Objection::CapturesChanges: break;
  }
  return format("A graph freezes grids and sizes, and those of {} change from one time to the next.", first);
}

std::vector<LostOrdering> list_pairs(const Graph& graph, const std::vector<LostPair>& pairs) {
  std::vector<LostOrdering> listed;
  for (const LostPair& pair : pairs) {
    LostOrdering ordering{describe_step(graph, pair.first), describe_step(graph, pair.second)};
    if (pair.second.op != kNone) {
      const bool twins = pair.first.op != kNone && ordering.first == ordering.second;
      ordering.second = format("the next {}{}", ordering.second, twins ? " of another stream" : "");
    }
    if (std::find(listed.begin(), listed.end(), ordering) == listed.end()) listed.push_back(std::move(ordering));
    if (listed.size() == kPairsListed) break;
  }
  return listed;
}

std::string word_unchecked_pairs(const Graph& graph, std::vector<LostPair> pairs) {
  std::erase_if(pairs, [](const LostPair& pair) { return pair.checked; });
  const std::vector<LostOrdering> lost = list_pairs(graph, pairs);
  std::string text;
  for (std::size_t at = 0; at < std::min(lost.size(), kPairsWorded); ++at) {
    text += format("{}{} and {}", at == 0 ? "These, which lose their order, share no data that either writes: " : "; ",
                   lost[at].first, lost[at].second);
  }
  if (lost.size() > kPairsWorded)
    text += format("; and {}{} more pairs, which --format json lists", lost.size() == kPairsListed ? "at least " : "",
                   lost.size() - kPairsWorded);
  return lost.empty() ? text : text + ". Nor do the steps around them, as far as the nearest wait that stays.";
}

/// Each kind of suspicion gets a sentence before any gets a second.
std::vector<std::string> word_suspects(const Graph& graph, const std::vector<Suspect>& suspects) {
  std::vector<std::string> sentences;
  std::size_t left = 0;
  for (const bool firsts : {true, false}) {
    for (std::size_t at = 0; at < suspects.size(); ++at) {
      if ((at == 0 || suspects[at - 1].suspicion != suspects[at].suspicion) != firsts) continue;
      if (!firsts && sentences.size() >= kSuspectsWorded) {
        ++left;
      } else if (std::string sentence = word_suspect(graph, suspects[at]);
                 std::ranges::count(sentences, sentence) == 0) {
        sentences.push_back(std::move(sentence));
      }
    }
  }
  if (left > 0) sentences.push_back(format("The same goes for {} like these.", count_text(left, "more pair")));
  return sentences;
}

std::string word_changing_arguments(const Graph& graph, std::vector<ChangingArgument> changing) {
  if (changing.empty()) return "";
  const auto is_sure = [&](const ChangingArgument& argument) {
    return argument.is_address || !may_be_padding(graph.process, argument.op, argument.parameter);
  };
  std::stable_partition(changing.begin(), changing.end(), [&](const ChangingArgument& argument) {
    return !source_label(graph.process, graph.ops.call[argument.op]).empty();
  });
  std::stable_partition(changing.begin(), changing.end(), is_sure);
  // Instances of one template read alike.
  std::set<std::string> named;
  std::string listed;
  for (const ChangingArgument& argument : changing) {
    const auto [name, fresh] = named.insert(describe_argument(graph.process, argument.op, argument.parameter));
    if (!fresh || named.size() > kArgumentsWorded) continue;
    listed += format("{}{}{}", listed.empty() ? "" : "; ", *name,
                     is_sure(argument) ? "" : ", unless only its padding changes");
  }
  if (named.size() > kArgumentsWorded) listed += format("; and {} more", named.size() - kArgumentsWorded);
  const OpId first = changing.front().op;
  const model::Dialect dialect = Callers(graph.process).of(graph.ops.call[first], first).dialect;
  const char* how =
      dialect == model::Dialect::PyTorch
          ? "Make such a number a tensor on the GPU, and fill_() it before each replay. An optimizer does so with "
            "capturable=True, and PyTorch sees to random seeds itself."
      : is_python(dialect)
          ? "Keep such a number in an array on the GPU, and update that before each launch of the graph."
      : is_kernel(graph.ops.kind[first])
          ? "Let the kernel read it from GPU memory, and copy the new value there before each launch of the graph."
          : "Give it the same each time, or issue it outside the graph.";
  return format("What changes from step to step is passed another way, since a graph freezes it: {}. {}", listed, how);
}

/// What the buffers have shown, where they have been looked at.
std::string word_what_was_seen(const Graph& graph, const Judgement& judgement, double looked_at) {
  const std::vector<LostPair> lost = judgement.lost();
  const bool all_clear = judgement.safety() == Safety::NoSharedDataSeen;
  if (!all_clear && std::ranges::none_of(lost, &LostPair::checked)) return "";
  std::string text =
      "Nothing is shared through pointers held in GPU memory, or through __device__ or __managed__ variables: those "
      "are not seen.";
  if (graph.process.buffers.came_late)
    text += " Nor through an export, a second mapping or a texture that was made before the first recorded block.";
  if (all_clear && !lost.empty()) {
    const auto on_gpu = std::ranges::find_if(lost, [](const LostPair& pair) { return pair.second.op != kNone; });
    const LostOrdering example = list_pairs(graph, {on_gpu == lost.end() ? lost.front() : *on_gpu}).front();
    text += format(" The steps that lose their order, such as {} and {}, have no buffer in common that either writes.",
                   example.first, example.second);
  }
  for (const LostPair& pair : lost) {
    const bool uploads = pair.first.op != kNone && graph.ops.kind[pair.first.op] == model::OpKind::H2D;
    const model::Use* target = uploads ? side_of(graph.process, pair.first.op, false) : nullptr;
    if (target == nullptr || target->buffer == kNone || graph.process.buffers.rows[target->buffer].given_to_kernel)
      continue;
    text += format(" No kernel is given {}, so one that uses it has such a pointer.",
                   describe_buffer(graph.process, target->buffer));
    break;
  }
  if (looked_at < 1)
    text += format(" The recorder looked at {} of the operations; --all-buffers records them all.",
                   percent_text(looked_at));
  return text;
}

}  // namespace

const char* word_need(Need need) {
  switch (need) {
    case Need::BeforeMessage: return "the last wait before an MPI call, which may send what the GPU wrote";
    case Need::Collective: return "the wait for a collective's result";
    case Need::UnseenWork: return "a wait for work that the trace does not show";
    default: return "the iteration's last wait, and its result may decide what the host does next";
  }
}

std::vector<LostOrdering> list_lost_orderings(const Graph& graph, const Judgement& judgement) {
  return list_pairs(graph, judgement.lost());
}

std::string word_conditions(const Graph& graph, const Judgement& judgement, double looked_at) {
  std::string text;
  const auto add = [&](const std::string& sentences) {
    text += text.empty() || sentences.empty() ? sentences : " " + sentences;
  };
  for (const Remedy remedy : judgement.remedies()) add(word_condition(remedy));
  add(word_changing_arguments(graph, judgement.changing_arguments()));
  add(word_unchecked_pairs(graph, judgement.lost()));
  for (const std::string& sentence : word_suspects(graph, judgement.suspects())) add(sentence);
  for (const auto& [doubt, name] : judgement.doubts()) {
    add(word_doubt(graph, doubt, name));
    if (judgement.holds_for_others(doubt)) add("The same goes for the others that this changes.");
  }
  add(word_what_was_seen(graph, judgement, looked_at));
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
