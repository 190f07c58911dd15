#include "analyzer/cli/comparing.hpp"

#include <algorithm>
#include <filesystem>

#include "analyzer/cli/loading.hpp"
#include "analyzer/model/error.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/report/documents/documents.hpp"
#include "analyzer/report/json/job_json.hpp"

namespace whywait::cli {
namespace {

job::Job load_from(ReadOptions options, const std::string& trace) {
  options.traces = {trace};
  return load_job(options);
}

}  // namespace

void require_same_range(const job::Job& a, const job::Job& b) {
  const std::string &ours = a.members.front().result.scope.range, &theirs = b.members.front().result.scope.range;
  if (ours != theirs)
    throw model::InputError(
        format("a saved result was made with --range \"{}\"; give the same", std::max(ours, theirs)));
}

job::Job load_like(const job::Timing& baseline, ReadOptions options,
                   const std::function<job::Job(const ReadOptions&)>& load) {
  options.scope.first_format = baseline.first_format && options.scope.phase == 0;
  job::Job job = load(options);
  // Of two phases with about the same weight, either may be the one that is judged.
  const job::Timing own = job::time_job(job);
  const auto has_that_phase = [&](const job::Member& member) {
    return member.saved.empty() && job::count_phases(member.result) == baseline.phases;
  };
  if (options.scope.phase != 0 || own.phase == baseline.phase ||
      !std::all_of(job.members.begin(), job.members.end(), has_that_phase))
    return job;
  options.scope.phase = baseline.phase;
  return load(options);
}

std::string make_diff(const DiffOptions& options, std::FILE* stream) {
  const auto noise = options.noise.empty() ? std::nullopt : std::optional(job::parse_share(options.noise, "--noise"));
  // One directory given twice means its last two runs.
  std::error_code ignored;
  ReadOptions earlier = options.read;
  if (std::filesystem::is_directory(options.before, ignored) &&
      std::filesystem::equivalent(options.before, options.after, ignored))
    earlier.runs_back = 1;
  job::Job before;
  try {
    before = load_from(earlier, options.before);
  } catch (const NoSuchRun&) {
    before = load_from(options.read, options.before);
    before.notes.push_back(format("{} holds one run, which is compared with itself.", options.before));
  }
  const job::Job after = load_like(job::time_job(before), options.read,
                                   [&](const ReadOptions& read) { return load_from(read, options.after); });
  if (after.members.front().result.scope.first_format && before.members.front().saved.empty()) {
    earlier.scope.first_format = true;
    before = load_from(earlier, options.before);
  }
  require_same_range(before, after);
  const job::Diff diff = job::compare(before, after, noise);
  const auto write = [&](report::Document& document) { write_diff(document, before, after, diff); };
  return render({"diff", write, report::diff_json(before, after, diff)}, options.format, stream);
}

}  // namespace whywait::cli
