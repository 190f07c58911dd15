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
  const std::string &ours = a.members.front().result.range, &theirs = b.members.front().result.range;
  if (ours != theirs)
    throw model::InputError(
        format("a saved result was made with --range \"{}\"; give the same", std::max(ours, theirs)));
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
  const job::Job after = load_from(options.read, options.after);
  require_same_range(before, after);
  const job::Diff diff = job::compare(before, after, noise);
  if (options.format == "json") return report::diff_json(before, after, diff);
  return for_people(options.format, stream,
                    [&](report::Document& document) { write_diff(document, before, after, diff); });
}

}  // namespace whywait::cli
