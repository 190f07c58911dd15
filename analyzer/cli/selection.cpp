#include "analyzer/cli/selection.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "analyzer/cli/exporting.hpp"
#include "analyzer/import/import.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/report/json/job_json.hpp"

namespace whywait::cli {
namespace {

using model::InputError;

constexpr std::uint64_t kLargestIdleTrace = 1 << 20;
constexpr std::size_t kRunsListed = 5;

/// A launcher that starts CUDA, as mpirun may, leaves a trace of nothing just before its ranks leave theirs.
bool is_launchers(const import::Run& run) {
  const import::TraceFile& file = run.files.front();
  if (run.files.size() > 1 || file.rank || file.source != model::Source::Native || file.bytes > kLargestIdleTrace)
    return false;
  try {
    import::read_trace(file.path);
  } catch (const import::NoGpuActivity&) {
    return true;
  } catch (const InputError&) {
    return false;
  }
  return false;
}

void drop_launchers(std::vector<import::Run>& runs) {
  for (std::size_t at = runs.size() - 1; at > 0; --at) {
    if (runs[at - 1].files.front().rank && is_launchers(runs[at])) runs.erase(runs.begin() + static_cast<int>(at));
  }
}

std::string list_runs(const std::vector<import::Run>& runs) {
  std::string text;
  for (std::size_t at = 0; at < std::min(runs.size(), kRunsListed); ++at)
    text += format("{}\"{}\"", at == 0 ? "" : ", ", runs[at].label.empty() ? runs[at].id : runs[at].label);
  return runs.size() > kRunsListed ? text + ", ..." : text;
}

/// Which of these, newest first, the options ask for.
std::size_t choose_run(const std::vector<import::Run>& runs, const std::string& path, const ReadOptions& options,
                       std::vector<std::string>& notes) {
  std::vector<std::size_t> fitting;
  for (std::size_t at = 0; at < runs.size(); ++at) {
    if (options.run.empty() || runs[at].label == options.run || runs[at].id == options.run) fitting.push_back(at);
  }
  if (fitting.empty()) throw InputError(format("{} has no run \"{}\"; it has {}", path, options.run, list_runs(runs)));
  if (options.runs_back >= fitting.size()) throw NoSuchRun(format("{} holds only one run to compare", path));
  if (fitting.size() > 1) {
    const std::string held =
        format("{} holds {} runs{}", path, fitting.size(), options.run.empty() ? "" : " of that label");
    if (options.only_run)
      throw InputError(
          format("{} ({}); record into an empty directory, or choose one with --run", held, list_runs(runs)));
    const bool unranked_import =
        !runs.front().files.empty() && runs.front().files.front().run.empty() && !runs.front().files.front().rank;
    notes.push_back(format("{}; this is the {}.{}", held, options.runs_back == 0 ? "newest" : "one before the newest",
                           unranked_import ? " Name its files to take them as one job." : ""));
  }
  return fitting[options.runs_back];
}

std::vector<std::string> saved_results_in(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  std::vector<std::pair<fs::file_time_type, std::string>> found;
  const auto consider = [&](const fs::path& file) {
    if (fs::is_regular_file(file, ignored) && report::is_saved_result(file))
      found.emplace_back(fs::last_write_time(file, ignored), file);
  };
  for (const fs::directory_entry& entry : fs::directory_iterator(path, ignored)) {
    if (entry.path().extension() == ".json" || entry.path().native().ends_with(".json.gz")) consider(entry.path());
  }
  std::sort(found.rbegin(), found.rend());
  std::vector<std::string> newest_first;
  newest_first.reserve(found.size());
  for (auto& [time, file] : found) newest_first.push_back(std::move(file));
  return newest_first;
}

/// Shards of an earlier run may lie beside those of this one.
void add_saved(const std::vector<std::string>& files, const std::string& path, const ReadOptions& options,
               job::Job& job) {
  std::vector<import::Run> runs;
  std::map<std::string, std::vector<job::Member>> members;
  for (const std::string& file : files) {
    try {
      job::Job part = report::read_saved_result(file);
      job.unreadable.insert(job.unreadable.end(), part.unreadable.begin(), part.unreadable.end());
      for (job::Member& member : part.members) {
        const model::Identity& identity = member.result.identity;
        const std::string run = file == path ? "" : identity.run;
        if (!members.contains(run)) runs.push_back({.id = identity.run, .label = identity.label});
        members[run].push_back(std::move(member));
      }
    } catch (const InputError& error) {
      job.unreadable.emplace_back(error.what());
    }
  }
  if (runs.empty()) return;
  const std::string& run = runs[choose_run(runs, path, options, job.notes)].id;
  for (job::Member& member : members[files.front() == path ? "" : run]) {
    const std::string& range = member.result.scope.range;
    const std::string& usual = job.members.empty() ? range : job.members.front().result.scope.range;
    if (range != (options.scope.range.empty() ? usual : options.scope.range))
      throw InputError(format("{} holds a result made with {}, which cannot be changed without its trace", path,
                              range.empty() ? "no --range" : format("--range \"{}\"", range)));
    if (options.scope.phase != 0 && options.scope.phase != job::judged_phase(member.result))
      throw InputError(format("{} holds a result on another phase, which cannot be changed without its trace", path));
    job.members.push_back(std::move(member));
  }
}

void add_argument(const std::string& path, const ReadOptions& options, Selection& selection) {
  if (path.empty())
    throw InputError("TRACE is empty; if it is $trace from a report, run that report's trace= line first");
  std::error_code ignored;
  if (std::filesystem::is_regular_file(path, ignored) && report::is_saved_result(path))
    return add_saved({path}, path, options, selection.job);
  import::Found found;
  try {
    found = import::find_traces(path);
  } catch (const InputError&) {
    const std::vector<std::string> saved = saved_results_in(path);
    if (saved.empty()) throw;
    return add_saved(saved, path, options, selection.job);
  }
  drop_launchers(found.runs);
  const import::Run& run = found.runs[choose_run(found.runs, path, options, selection.job.notes)];
  selection.files.insert(selection.files.end(), run.files.begin(), run.files.end());
  selection.job.unreadable.insert(selection.job.unreadable.end(), found.skipped.begin(), found.skipped.end());
  if (found.others.empty()) return;
  const std::size_t more = found.others.size() - 1;
  selection.job.notes.push_back(
      format("Skipped{}: {}", more == 0 ? "" : format(", with {} more", more), found.others.front()));
}

void drop_repeats(Selection& selection) {
  std::set<std::filesystem::path> files;
  std::error_code ignored;
  std::erase_if(selection.files, [&](const import::TraceFile& file) {
    return !files.insert(std::filesystem::weakly_canonical(file.path, ignored)).second;
  });
  import::drop_exported_reports(selection.files);
  std::set<std::tuple<std::string, std::string, std::optional<std::int64_t>, std::optional<int>>> processes;
  std::erase_if(selection.job.members, [&](const job::Member& member) {
    const model::Identity& identity = member.result.identity;
    const std::string file = std::filesystem::path(identity.path).filename();
    return !processes.emplace(identity.run, file, identity.pid, identity.rank).second;
  });
  std::set<std::string> sentences;
  std::erase_if(selection.job.unreadable,
                [&](const std::string& sentence) { return !sentences.insert(sentence).second; });
}

}  // namespace

Selection select_traces(const ReadOptions& options) {
  export_reports(options);
  Selection selection;
  for (const std::string& path : options.traces) {
    try {
      add_argument(path, options, selection);
    } catch (const InputError& error) {
      // Of many files, as from a wildcard, a broken one does not hide the others. A wrong name is bad usage.
      std::error_code ignored;
      if (options.traces.size() == 1 || !std::filesystem::is_regular_file(path, ignored)) throw;
      selection.job.unreadable.emplace_back(error.what());
    }
  }
  drop_repeats(selection);
  // By rank where there is one, so that a task finds its own rank's file on a disk that only its host has.
  int position = 0;
  std::erase_if(selection.files, [&](const import::TraceFile& file) {
    const bool other_shard =
        options.shard && file.rank.value_or(position++) % options.shard->count != options.shard->index;
    return other_shard || (options.rank && file.rank && file.rank != options.rank);
  });
  return selection;
}

}  // namespace whywait::cli
