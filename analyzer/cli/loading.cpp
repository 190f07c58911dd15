#include "analyzer/cli/loading.hpp"

#include <algorithm>
#include <mutex>

#include "analyzer/cli/selection.hpp"
#include "analyzer/cli/workers.hpp"
#include "analyzer/import/import.hpp"
#include "analyzer/model/communication.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/symbols/symbols.hpp"

namespace whywait::cli {
namespace {

constexpr double kReadingShare = 0.4;  // Of a trace's time.
constexpr std::size_t kIdleFilesNamed = 3;

/// What came of one file.
struct Loaded {
  std::vector<job::Member> members;
  std::vector<std::string> unreadable;
  std::string idle;
};

std::uint64_t memory_needed(const import::TraceFile& file) {
  constexpr std::uint64_t kPerTrace = 32 << 20;  // Debug information, and SQLite's cache.
  const std::uint64_t per_byte = file.source != model::Source::Kineto ? 4 : file.path.ends_with(".gz") ? 10 : 1;
  return kPerTrace + per_byte * file.bytes;
}

bool is_asked_for(const model::Identity& identity, const ReadOptions& options) {
  return (!options.rank || identity.rank == options.rank) && (!options.pid || identity.pid == options.pid);
}

std::string naming_file(const std::string& path, const std::string& message) {
  return message.find(path) == std::string::npos ? format("{}: {}", path, message) : message;
}

void read_file(const std::string& path, const ReadOptions& options, const TaskProgress& progress, Loaded& loaded,
               const std::function<void(const model::Process&, bool shares_file)>& use) {
  std::vector<model::Process> processes;
  try {
    processes = import::read_trace(path, [&](double share) { progress("reading", kReadingShare * share); });
  } catch (const import::NoGpuActivity& error) {
    loaded.idle = error.what();
  } catch (const model::InputError& error) {
    loaded.unreadable.emplace_back(error.what());
  }
  for (std::size_t at = 0; at < processes.size(); ++at) {
    model::Process process = std::move(processes[at]);
    if (!is_asked_for(process.identity, options)) continue;
    progress("analysing",
             kReadingShare + (1 - kReadingShare) * static_cast<double>(at) / static_cast<double>(processes.size()));
    try {
      model::mark_communication(process, options.communication);
      symbols::find_sites(process, options.sources);
      use(process, processes.size() > 1);
    } catch (const model::InputError& error) {
      loaded.unreadable.push_back(naming_file(path, error.what()));
    }
  }
}

[[noreturn]] void refuse_empty(const job::Job& job, const std::vector<std::string>& idle, const ReadOptions& options) {
  if (!job.unreadable.empty()) throw model::InputError(job.unreadable.front());
  if (!idle.empty()) throw model::InputError(idle.front());
  std::string wanted = options.rank ? format(" of rank {}", *options.rank) : "";
  if (options.pid) wanted += format(" with pid {}", *options.pid);
  throw model::InputError(format("{} holds no process{}", options.traces.front(), wanted));
}

void note_idle_files(const std::vector<std::string>& idle, job::Job& job) {
  for (std::size_t at = 0; at < std::min(idle.size(), kIdleFilesNamed); ++at)
    job.notes.push_back("Skipped: " + idle[at]);
  if (idle.size() > kIdleFilesNamed)
    job.notes.push_back(format("Skipped: {} more with no GPU activity.", idle.size() - kIdleFilesNamed));
}

}  // namespace

job::Job load_job(const ReadOptions& options, const Visitor& visit) {
  return load_job(select_traces(options), options, visit);
}

job::Job load_job(Selection selection, const ReadOptions& options, const Visitor& visit) {
  job::Job job = std::move(selection.job);
  if (visit && !job.members.empty())
    throw model::InputError("a saved JSON result has no timeline; this format needs the traces themselves");
  std::erase_if(job.members, [&](const job::Member& member) { return !is_asked_for(member.result.identity, options); });

  std::vector<Task> tasks;
  tasks.reserve(selection.files.size());
  for (const import::TraceFile& file : selection.files) tasks.push_back({file.path, memory_needed(file)});
  std::vector<Loaded> loaded(tasks.size());
  const bool one_file = tasks.size() == 1 && job.members.empty();
  std::mutex visiting;
  run_tasks(tasks, options.workers, memory_allowance(), [&](std::size_t task, const TaskProgress& progress) {
    read_file(tasks[task].name, options, progress, loaded[task], [&](const model::Process& process, bool shares_file) {
      analysis::Detail detail;
      analysis::Scope scope = options.scope;
      scope.alone = one_file && !shares_file && !options.to_be_saved;
      analysis::Result result = analysis::analyze(process, {scope, bool(visit)}, visit ? &detail : nullptr);
      if (visit) {
        const std::lock_guard lock(visiting);
        visit(process, result, detail);
      }
      for (analysis::Finding& finding : result.findings) finding.preview.reset();
      loaded[task].members.emplace_back(job::make_member(process, std::move(result))).shares_file = shares_file;
    });
  });

  std::vector<std::string> idle;
  for (Loaded& file : loaded) {
    std::move(file.members.begin(), file.members.end(), std::back_inserter(job.members));
    job.unreadable.insert(job.unreadable.end(), file.unreadable.begin(), file.unreadable.end());
    if (!file.idle.empty()) idle.push_back(std::move(file.idle));
  }
  // A shard with nothing in it still reports, so that the others' results can be combined.
  if (job.members.empty() && !options.shard) refuse_empty(job, idle, options);
  note_idle_files(idle, job);
  job::summarize(job);
  return job;
}

void revisit(const std::string& path, const ReadOptions& options, const ProcessVisitor& visit) {
  Loaded loaded;
  bool any = false;
  run_tasks({{path}}, 1, 0, [&](std::size_t, const TaskProgress& progress) {
    read_file(path, options, progress, loaded, [&](const model::Process& process, bool shares_file) {
      visit(process, shares_file);
      any = true;
    });
  });
  if (any) return;
  refuse_empty({.unreadable = loaded.unreadable}, std::vector<std::string>(loaded.idle.empty() ? 0 : 1, loaded.idle),
               options);
}

}  // namespace whywait::cli
