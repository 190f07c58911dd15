// host_work: code that no other fix knows. All that can be said is where it is, and the most that its removal gains.
#include "analyzer/analysis/fixes/chores.hpp"
#include "analyzer/analysis/host/deed_names.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

using model::HostState;

constexpr std::size_t kMostSlowLines = 5;

/// Of native code that runs, or of a wrapper around the whole model, the trace shows no more than the verdict says.
bool can_be_named(const model::Process& process, const Deed& deed) {
  const model::Frame* frame = deed.purpose.frame;
  if (frame == nullptr) return deed.state == HostState::Reading;
  return frame->is_users || !process.strings[frame->function].ends_with("DataParallel.forward");
}

/// The lines of the function that the GPU waits for most, less those whose time is mostly the making of calls.
PartKeys find_slow_lines(const Evidence& evidence) {
  struct Line {
    double time = 0, own = 0, exposed = 0;
    std::uint64_t function = 0, place = 0;
    bool is_unnamed = false;
  };
  std::map<SiteKey, Line> lines;
  for (const Program& program : evidence.programs) {
    for (const Chore& chore : *program.chores) {
      const Deed& deed = evidence.graph.profile[chore.deed];
      if (chore.activity != Activity::Other || chore.is_echo || !can_be_named(evidence.graph.process, deed)) continue;
      const double gap = chore.recorded / chore.share;
      const model::Frame* frame = deed.purpose.frame;
      Line& line = lines[chore.site];
      line.function = frame == nullptr ? chore.site : std::uint64_t{frame->file} << 32 | frame->function;
      line.place = frame == nullptr || frame->line == 0 ? chore.site : std::uint64_t{frame->file} << 32 | frame->line;
      line.is_unnamed = frame != nullptr && evidence.graph.process.strings[frame->function].ends_with('>');
      line.time += program.weight * chore.recorded;
      line.own += program.weight * chore.share * (gap - call_work(gap, program.steps[chore.step].caller));
      line.exposed += program.weight * static_cast<double>(chore.seen.when.length());
    }
  }
  std::erase_if(lines, [](const auto& row) { return row.second.own < kOwnWorkOfSlowLine * row.second.time; });
  std::map<std::uint64_t, double> functions;
  for (const auto& [site, line] : lines) functions[line.function] += line.exposed;
  const auto slowest = std::ranges::max_element(functions, {}, [](const auto& row) { return row.second; });
  // A comprehension is a function of its own, on a line of the one that holds it.
  std::map<std::uint64_t, bool> places;
  for (const auto& [site, line] : lines) {
    if (line.function == slowest->first) places[line.place] = line.is_unnamed;
  }
  PartKeys chosen;
  for (const auto& [site, line] : lines) {
    const auto place = places.find(line.place);
    if (place != places.end() && (line.function == slowest->first || line.is_unnamed || place->second))
      chosen.insert(site);
  }
  return chosen;
}

/// What another Python thread runs while the lead stands still for it.
std::string word_other_thread(const Graph& graph, Interval when) {
  const HostProfile& profile = graph.profile;
  for (const ThreadId thread : graph.process.threads.ids()) {
    const auto lines =
        summed_by(profile.totals(thread, IntervalSet({when})), [&](DeedId deed) { return profile[deed].line; });
    if (thread == profile.lead() || lines.empty()) continue;
    const Deed& deed = profile[lines.front().deed];
    if (deed.state != HostState::Lock && deed.state != HostState::Waiting && deed.purpose.frame != nullptr &&
        deed.purpose.frame->is_users)
      return format(" Meanwhile {} is in {}.", thread_label(graph.process, thread),
                    describe_frame(graph.process, *deed.purpose.frame));
  }
  return "";
}

Advice advise_slow_code(const Evidence& evidence, std::span<const Part> parts) {
  const Graph& graph = evidence.graph;
  const Index line = graph.profile[parts.front().deed].line;
  std::vector<Portion> times = graph.profile.totals(graph.profile.lead(), evidence.window.steady_part());
  std::erase_if(times, [&](const Portion& portion) { return graph.profile[portion.deed].line != line; });
  times = summed_by(times, [&](DeedId id) { return static_cast<std::uint64_t>(graph.profile[id].state); });
  const Deed& deed = graph.profile[times.empty() ? parts.front().deed : times.front().deed];
  const model::Frame* frame = deed.purpose.frame;
  const auto does_otherwise = [&](const Part& part) { return graph.profile[part.deed].state != deed.state; };
  const char* does = std::ranges::any_of(parts.subspan(1), does_otherwise) ? "spends its time"
                     : deed.state == HostState::Running                    ? "is busy"
                     : deed.state == HostState::Reading                    ? "reads from a file or socket"
                     : deed.state == HostState::Lock                       ? "waits for another thread"
                                                                           : "waits for something outside it";
  std::string diagnosis =
      format("The host {} {}{}, and the GPU waits for that for {}.", does, word_place(parts.front()),
             parts.size() == 1 ? "" : format(" and at {}", count_text(parts.size() - 1, "other line")),
             word_exposure(evidence, parts));
  const model::Frame* inside = telling_frame(graph.process, deed.stack);
  if (deed.state == HostState::Lock) {
    diagnosis += word_other_thread(graph, parts.front().worst.when);
  } else if (inside != nullptr && !inside->is_users) {
    diagnosis += word_slowest(
        evidence, [&](const Deed& other) { return other.line == deed.line; }, "The slowest function that it calls is");
  }
  if (frame == nullptr) return {"Take this read off the GPU's path", diagnosis};
  const bool has_name = !graph.process.strings[frame->function].starts_with('<');
  return {format("Speed up {}, or take it off the GPU's path",
                 has_name ? describe_frame(graph.process, *frame) : frame_label(graph.process, *frame)),
          diagnosis};
}

}  // namespace

void propose_faster_code(const Evidence& evidence, std::vector<Fix>& fixes) {
  const PartKeys lines = find_slow_lines(evidence);
  if (lines.empty()) return;
  const auto remove = [=](Proposal& out) {
    for (const Chore& chore : *out.program.chores) {
      if (lines.contains(chore.site)) out.add(chore, [&](Edit& edit) { edit.relieve(chore, Remedy::Rewritten); });
    }
  };
  fixes.push_back({.cause = Cause::HostWork,
                   .kind = "slow_code",
                   .edit = remove,
                   .advise = [=](auto parts) { return advise_slow_code(evidence, parts); },
                   .most_parts = kMostSlowLines,
                   .is_bound = true});
}

}  // namespace whywait::analysis
