#include "analyzer/analysis/findings/protection.hpp"

#include <algorithm>

#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/safety/clashes.hpp"
#include "analyzer/analysis/safety/sharing_words.hpp"
#include "analyzer/analysis/safety/validator.hpp"
#include "analyzer/analysis/safety/wording.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

constexpr std::size_t kSuspectsExplained = 3;

/// The call itself, or if the recorder was not looking then, the nearest from its place in the middle of a burst.
CallId looked_at_instance(const ProgramReader& reader, CallId call) {
  const Graph& graph = reader.graph;
  CallId nearest = kNone;
  const auto distance = [&](CallId other) { return std::max(other, call) - std::min(other, call); };
  for (const IdRange<CallId> burst : reader.arguments.bursts()) {
    if (burst.contains(call)) return call;
    for (const CallId other : IdRange<CallId>{burst.middle(), burst.last}) {
      if (site_key(graph.process, other) != site_key(graph.process, call)) continue;
      if (nearest == kNone || distance(other) < distance(nearest)) nearest = other;
      break;
    }
  }
  return nearest == kNone ? call : nearest;
}

Program program_around(const ProgramReader& reader, CallId call) {
  return reader.read(seam_around(reader.graph, call), Outlook::Expected);
}

/// Returns false if the call makes nothing wait.
bool take_away(Program& program, CallId wait, bool implicit) {
  bool any = false;
  for (LocalStream& stream : program.streams) {
    if (implicit && stream.kind == model::StreamKind::Blocking)
      stream.kind = model::StreamKind::NonBlocking, any = true;
  }
  for (const StepId id : program.steps.ids()) {
    if (implicit || program.steps[id].call != wait || program.steps[id].kind <= StepKind::Glue) continue;
    for (StepId part = program.statement_begin(id), end = program.steps[program.statement_end(id)].next; part != end;
         part = program.steps[part].next) {
      Step& step = program.steps[part];
      any |= step.kind == StepKind::Wait || step.waits();
      if (step.kind == StepKind::Wait) step.kind = StepKind::Removed;
      step.awaits = Awaits::Nothing;
      step.found_done = false;
      if (step.work != kNone && program.works[step.work].kind == model::OpKind::D2H)
        program.works[step.work].host.kind = model::MemoryKind::Pinned;
    }
  }
  return any;
}

std::string word_protection(const Graph& graph, const Judgement& judgement) {
  const Judgement::Refusals& refusals = judgement.refusals();
  for (const Objection objection : {Objection::Races, Objection::ReusesBlock}) {
    if (const auto race = refusals.find(objection); race != refusals.end())
      return format("protects data: {}", word_race(graph, race->second.first, race->second.second));
  }
  const std::vector<LostPair> lost = judgement.lost();
  if (lost.empty()) return "protects nothing here: all that it orders is in order without it.";
  const std::vector<Suspect> suspects = judgement.suspects();
  if (suspects.empty() && lost.front().checked) {
    return format(
        "protects no buffer that is seen: it keeps {} before {}, and no two steps that it orders share one. Pointers "
        "held in GPU memory are not seen.",
        describe_step(graph, lost.front().first), describe_step(graph, lost.front().second));
  }
  if (suspects.empty()) {
    return format("keeps {} before {}. The trace does not show their buffers.",
                  describe_step(graph, lost.front().first), describe_step(graph, lost.front().second));
  }
  std::string text = "may protect data. It does not if all this holds:";
  for (std::size_t at = 0; at < std::min(suspects.size(), kSuspectsExplained); ++at)
    text += " " + word_suspect(graph, suspects[at]);
  if (suspects.size() > kSuspectsExplained) text += format(" So do {} more.", suspects.size() - kSuspectsExplained);
  return text;
}

}  // namespace

std::string say_what_it_protects(const ProgramReader& reader, CallId wait, bool implicit) {
  const CallId instance = looked_at_instance(reader, wait);
  const Program before = program_around(reader, instance);
  Program after = before;
  if (!take_away(after, instance, implicit)) return "";
  Validator validator(reader.graph);
  validator.compare(before, after);
  const std::string name = describe_call(reader.graph.process, wait);
  std::string text = format("{}{} {}", implicit ? "The default stream's waiting around " : "", name,
                            word_protection(reader.graph, validator.judgement()));
  if (!implicit && reader.needs[wait] != Need::None) text += format(" It is {}.", word_need(reader.needs[wait]));
  return text;
}

std::string say_what_they_share(const ProgramReader& reader, OpId first, OpId second) {
  const Graph& graph = reader.graph;
  if (graph.ops.given[first] == kNone || graph.ops.given[second] == kNone) return "";
  const Program program = program_around(reader, graph.ops.call[second]);
  const StepId earlier = program.step_of(first), later = program.step_of(second);
  if (earlier == kNone || later == kNone) return "";
  const Touches touches(graph, program);
  const auto is_suspected = [](const Reach& reach) { return reach.suspicion && reach.scope != Reach::Scope::HostWork; };
  bool possible = std::ranges::any_of(touches.reach_of(earlier), is_suspected) ||
                  std::ranges::any_of(touches.reach_of(later), is_suspected);
  for (const Touch& one : touches.of(earlier)) {
    for (const Touch& other : touches.of(later)) {
      if (one.memory != other.memory || std::max(one.use->access, other.use->access) == model::Access::Reads) continue;
      const Clash::Kind kind = clash_of(graph, program, one, other).kind;
      possible |= kind != Clash::Kind::None;
      if (kind == Clash::Kind::Race) {
        return format("The stream's order protects data here: {}",
                      word_race(graph, name_step(program, earlier, one.use), name_step(program, later, other.use)));
      }
    }
  }
  return format("{} and {} before it {}.", describe_op(graph.process, second), describe_op(graph.process, first),
                possible ? "may share data: their addresses do not settle it"
                         : "are given no buffer in common that either writes");
}

}  // namespace whywait::analysis
