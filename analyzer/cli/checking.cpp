#include "analyzer/cli/checking.hpp"

#include <algorithm>
#include <filesystem>

#include "analyzer/cli/comparing.hpp"
#include "analyzer/cli/loading.hpp"
#include "analyzer/cli/output.hpp"
#include "analyzer/model/error.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/report/documents/documents.hpp"
#include "analyzer/report/json/job_json.hpp"

namespace whywait::cli {
namespace {

using model::InputError;

template <typename Set>
void set_each(const std::vector<std::string>& settings, std::string_view flag, job::Budgets& budgets, Set set) {
  for (const std::string_view setting : settings) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string_view::npos) throw InputError(format("{} takes NAME=VALUE, not \"{}\"", flag, setting));
    set(budgets, setting.substr(0, equals), setting.substr(equals + 1));
  }
}

void apply_flags(const CheckOptions& options, job::Budgets& budgets) {
  set_each(options.min_overlap, "--min-overlap", budgets, job::set_min_overlap);
  set_each(options.max_stall, "--max-stall", budgets, job::set_max_stall);
  if (!options.max_slowdown.empty()) budgets.max_slowdown = job::parse_share(options.max_slowdown, "--max-slowdown");
}

job::Job load_whole_run(ReadOptions read) {
  read.only_run = true;
  job::Job job = load_job(read);
  job::require_whole_run(job);
  return job;
}

Checked write_budgets(const CheckOptions& options, const std::string& path, std::FILE* stream) {
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored) && !options.force)
    throw InputError(format("{} exists, and may hold your own edits; --force replaces it", path));
  check_output_path(path, options.read.traces);
  job::Budgets budgets;
  apply_flags(options, budgets);  // A misspelling is refused before the work.
  budgets = job::propose_budgets(load_whole_run(options.read));
  budgets.sources = options.read.sources;
  budgets.communication = options.read.communication;
  apply_flags(options, budgets);
  if (budgets.baseline->gpu.empty()) budgets.baseline.reset();
  write_output(path, report::budgets_json(budgets));

  std::uint64_t lines = 0;
  for (const job::AcceptedSite& site : *budgets.blocking_sites) lines += site.lines;
  const auto write = [&](report::Document& document) {
    document.paragraph(
        format("Wrote {}: {} accepted, {}, and {}. Edit and commit it; `whywait check TRACE` reads it.", path,
               count_text(lines, "blocking site"),
               count_text(budgets.min_overlap.size() + budgets.max_stall.size(), "limit") + " on overlap and stalls",
               budgets.baseline ? "a timing baseline for " + budgets.baseline->gpu
                                : "no timing baseline, as the trace does not name its GPU"),
        report::Ink::Plain);
  };
  return {render({"check", write, report::check_json({})}, options.format, stream)};
}

}  // namespace

Checked make_check(const CheckOptions& options, std::FILE* stream) {
  const std::string path = options.budget_file.empty() ? CheckOptions::kBudgetFile : options.budget_file;
  if (options.init) return write_budgets(options, path, stream);
  std::error_code ignored;
  const bool has_file =
      !options.budget_file.empty() || std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
  job::Budgets budgets = has_file ? report::read_budgets(path) : job::Budgets{};
  apply_flags(options, budgets);

  ReadOptions read = options.read;
  if (has_file && !read.scope.range.empty() && read.scope.range != budgets.range &&
      (budgets.baseline || budgets.blocking_sites))
    throw InputError(format("{} was not made with --range \"{}\"; leave that out, or make it again with --init", path,
                            read.scope.range));
  if (has_file && read.scope.phase != 0 && budgets.baseline && read.scope.phase != budgets.baseline->phase)
    throw InputError(format("{} is about another phase; leave --phase out, or make it again with --init", path));
  if (read.scope.range.empty()) read.scope.range = budgets.range;
  if (read.scope.phase == 0) read.scope.phase = budgets.phase;
  read.sources.insert(read.sources.end(), budgets.sources.begin(), budgets.sources.end());
  read.communication.insert(read.communication.end(), budgets.communication.begin(), budgets.communication.end());
  if (budgets.empty() && options.baseline.empty()) {
    throw InputError(has_file
                         ? format("{} holds no budget", path)
                         : format("there is no budget to check: write {} with `whywait check --init TRACE`, or give "
                                  "--min-overlap, --max-stall or --baseline",
                                  path));
  }
  std::optional<job::Job> baseline;
  if (!options.baseline.empty()) {
    ReadOptions earlier = read;
    earlier.traces = {options.baseline};
    earlier.run.clear();
    const job::Budgets kept = job::propose_budgets(baseline.emplace(load_whole_run(earlier)));
    budgets.processes = kept.processes;
    budgets.baseline = kept.baseline;
    budgets.blocking_sites = kept.blocking_sites;
  }
  const job::Job job = budgets.baseline ? load_like(*budgets.baseline, read, load_whole_run) : load_whole_run(read);
  if (baseline) require_same_range(*baseline, job);
  if (has_file && job.members.front().result.scope.range != read.scope.range &&
      (budgets.baseline || budgets.blocking_sites))
    throw InputError(format("the saved result was made with another --range than {}", path));

  const std::vector<job::Ruling> rulings = job::check(job, budgets);
  const bool passed =
      std::all_of(rulings.begin(), rulings.end(), [](const job::Ruling& ruling) { return ruling.kept; });
  const auto write = [&](report::Document& document) { write_check(document, rulings); };
  return {render({"check", write, report::check_json(rulings)}, options.format, stream), passed};
}

}  // namespace whywait::cli
