#include <algorithm>
#include <numeric>

#include "analyzer/cli/hints.hpp"
#include "analyzer/cli/loading.hpp"
#include "analyzer/cli/terminal.hpp"
#include "analyzer/model/error.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/report/text/text.hpp"

namespace whywait::cli {
namespace {

using model::InputError;

struct Candidate {
  std::string path;
  std::optional<std::int64_t> pid;
};

bool is_operation_id(const std::string& what) {
  return what.size() > 2 && what.starts_with("op") && what.find_first_not_of("0123456789", 2) == std::string::npos;
}

InputError ambiguous_id(const std::string& what) {
  return InputError(format("each process has its own {}; choose one with --rank or --pid, or name its file", what));
}

/// The straggler first, then by how much the largest finding gains.
std::vector<Candidate> worst_first(const job::Job& job) {
  std::vector<double> badness(job.members.size());
  for (const job::FoldedFinding& folded : job.findings)
    badness[folded.typical] = std::max(badness[folded.typical], folded.gain);
  if (job.straggler) badness[job.straggler->members.front()] = 2;
  std::vector<std::size_t> order(job.members.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return badness[a] > badness[b]; });
  std::vector<Candidate> candidates;
  candidates.reserve(order.size());
  for (const std::size_t member : order)
    candidates.push_back({job.members[member].result.identity.path, job.members[member].result.identity.pid});
  return candidates;
}

/// Empty if the candidate has no such thing.
std::string explain_in(const Candidate& candidate, ReadOptions options, const std::string& what,
                       const report::Style& style, bool chosen) {
  if (candidate.pid) options.pid = candidate.pid;
  const Hints hints(options, candidate.path, false);
  std::string text;
  revisit(candidate.path, options, [&](const model::Process& process, bool shares_file) {
    const bool among_others = shares_file && !options.pid && !options.rank;
    if (among_others && is_operation_id(what)) throw ambiguous_id(what);
    const auto explanation = text.empty() ? analysis::explain(process, {options.scope}, what) : std::nullopt;
    if (!explanation) return;
    report::Page page(style);
    if (chosen || among_others) {
      page.paragraph("Note: ", format("This is {}; --rank or --pid chooses another.",
                                      member_name(job::Member{.result = {.identity = process.identity}})));
    }
    report::write_explanation(page, *explanation);
    text = hints.finish(page.take(), style);
  });
  return text;
}

}  // namespace

std::string make_explanation(const ReadOptions& options, const std::string& what, std::FILE* stream) {
  const Selection selection = select_traces(options);
  if (!selection.job.members.empty())
    throw InputError(format("{} is a saved result; explain needs the trace itself, such as {}", options.traces.front(),
                            selection.job.members.front().result.identity.path));
  const job::Job job = selection.files.size() == 1 ? selection.job : load_job(selection, options);
  if (job.members.size() > 1 && is_operation_id(what)) throw ambiguous_id(what);

  report::Page notes(style_for(stream));
  for (const std::string& note : job.notes) notes.paragraph("Note: ", note);
  for (const Candidate& candidate :
       job.members.empty() ? std::vector{Candidate{selection.files.front().path}} : worst_first(job)) {
    const std::string text = explain_in(candidate, options, what, notes.style(), job.members.size() > 1);
    if (!text.empty()) return notes.take() + text;
  }
  throw InputError(format("{} has no kernel, stream, file:line or operation \"{}\"; `whywait report` lists them",
                          options.traces.front(), what));
}

}  // namespace whywait::cli
