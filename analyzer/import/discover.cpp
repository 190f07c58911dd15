#include "analyzer/import/discover.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <tuple>

#include "analyzer/import/draft/names.hpp"
#include "analyzer/import/foreign_files.hpp"
#include "analyzer/import/nsys/exporter.hpp"
#include "analyzer/import/nsys/reports.hpp"
#include "analyzer/import/readers.hpp"
#include "analyzer/import/sqlite/database.hpp"
#include "analyzer/import/trace_format.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::import {
namespace {

TraceFile describe_file(const std::string& path, Reports reports = Reports::LeaveUnexported) {
  TraceFile file{.path = path};
  const auto describe_sqlite = [&](const std::string& database_path) {
    file.bytes = std::filesystem::file_size(database_path);
    read_database(database_path, [&](Database& database) {
      file.source = source_of(database);
      (file.source == model::Source::Native ? describe_native : describe_nsys)(database, file);
    });
  };
  with_file_name(path, [&] {
    const Container container = container_of(path);
    if (struct stat status{}; stat(path.c_str(), &status) == 0) {
      file.bytes = status.st_size;
      file.started_ns = std::clamp<std::int64_t>(status.st_mtim.tv_sec, 0, std::int64_t{1} << 33) * 1'000'000'000 +
                        status.st_mtim.tv_nsec;
    }
    switch (container) {
      case Container::Sqlite: return describe_sqlite(path);
      case Container::Json: file.source = model::Source::Kineto; return describe_kineto(file);
      case Container::NsysReport:
        file.source = model::Source::Nsys;
        file.is_report = true;
        if (reports == Reports::Export) nsys::with_export(path, describe_sqlite);
    }
  });
  return file;
}

bool is_nsys_report(const std::string& path) try {
  return container_of(path) == Container::NsysReport;
} catch (const std::runtime_error&) {
  return false;
}

/// What lies beside a report under the name that nsys gives its export.
enum class Sibling : std::uint8_t { None, Older, Current };

Sibling sibling_of(const std::string& report) try {
  const std::string sibling = nsys::usual_export_of(report);
  const TraceFile file = describe_file(sibling);
  if (file.source != model::Source::Nsys || file.is_report) return Sibling::None;
  return std::filesystem::last_write_time(sibling) < std::filesystem::last_write_time(report) ? Sibling::Older
                                                                                              : Sibling::Current;
} catch (const std::runtime_error&) {
  return Sibling::None;
}

/// Reports and settings are JSON too, so a plain ".json" says nothing.
bool named_like_a_trace(std::string_view name) {
  return name.ends_with(".sqlite") || name.ends_with(".nsys-rep") || name.ends_with(".json.gz") ||
         name.ends_with(".trace.json");
}

/// mpirun may start CUDA itself, and then leaves an empty trace that is not a run. Any other empty trace stays one, or
/// an older run would be taken for the newest.
void drop_launchers(std::vector<TraceFile>& files) {
  std::set<std::string> with_tasks;
  for (const TraceFile& file : files) {
    if (!file.invocation.empty() && file.run != file.invocation) with_tasks.insert(file.invocation);
  }
  std::erase_if(files, [&](const TraceFile& file) {
    return file.idle && file.run == file.invocation && with_tasks.contains(file.invocation);
  });
}

/// Kineto writes the rank of an on-demand trace after its events, and so do tools that reorder keys. Past two files
/// that have none there either, the rest are older than any run that is taken unasked, and not worth unpacking.
void find_late_ranks(std::vector<TraceFile>& files) {
  std::vector<TraceFile*> unranked;
  for (TraceFile& file : files) {
    if (file.source == model::Source::Kineto && !file.rank) unranked.push_back(&file);
  }
  if (files.size() < 2) return;
  std::ranges::stable_sort(unranked, std::greater(), &TraceFile::started_ns);
  int without = 0;
  for (TraceFile* file : unranked) {
    with_file_name(file->path, [&] { describe_kineto_by_its_end(*file); });
    if (!file->rank && ++without == 2) return;
  }
}

/// Sorts the files of a directory that are not traces by what is to be said of them.
struct Leftovers {
  std::vector<std::string> damaged, unexported, others, archives;

  void add(const std::filesystem::path& path, const NotATrace& error) {
    std::error_code ignored;
    switch (error.kind) {
      case NotATrace::Kind::Unrelated: return;
      case NotATrace::Kind::Unknown:
        if (named_like_a_trace(path.native())) damaged.emplace_back(error.what());
        return;
      case NotATrace::Kind::Packed: {
        const std::filesystem::path unpacked = path.parent_path() / path.stem();
        const bool is_one = unpacked.extension() == ".json" || named_like_a_trace(unpacked.native());
        if (!exists(unpacked, ignored)) (is_one ? others : archives).emplace_back(error.what());
        return;
      }
      case NotATrace::Kind::Profile:
        if (!is_nsys_report(path)) {
          others.emplace_back(error.what());
        } else if (sibling_of(path) == Sibling::None) {
          unexported.emplace_back(error.what());
        } else {
          // Copying the two files is enough to make the export the older one.
          others.push_back(as_valid_utf8(format("{} is newer than {}, which is read in its place. {}", path.string(),
                                                nsys::usual_export_of(path), error.what())));
        }
    }
  }
};

/// A shell makes the file for `> FILE` before the command starts.
bool is_being_written_by_us(const std::filesystem::path& path) {
  std::error_code ignored;
  return equivalent(path, "/dev/stdout", ignored);
}

/// Without the reports whose own export lies beside them and is up to date.
std::vector<std::filesystem::path> files_to_consider(const std::string& directory) {
  std::vector<std::filesystem::path> paths;
  with_file_name(directory, [&] { paths.assign(std::filesystem::directory_iterator(directory), {}); });
  std::erase_if(paths, [](const std::filesystem::path& path) {
    const std::string name = path.filename().string();
    return name.starts_with('.') || name.ends_with(".partial") ||
           (is_nsys_report(path) && sibling_of(path) == Sibling::Current);
  });
  std::sort(paths.begin(), paths.end());
  return paths;
}

/// nsys profile --force-overwrite replaces a report and leaves the export of the one before.
void drop_outdated_exports(std::vector<TraceFile>& files) {
  std::set<std::string> outdated;
  for (const TraceFile& file : files) {
    if (file.is_report && sibling_of(file.path) == Sibling::Older) outdated.insert(nsys::usual_export_of(file.path));
  }
  std::erase_if(files, [&](const TraceFile& file) { return outdated.contains(file.path); });
}

std::vector<TraceFile> describe_directory(const std::string& directory, Reports reports, Found& found) {
  std::vector<TraceFile> files;
  Leftovers left;
  for (const std::filesystem::path& path : files_to_consider(directory)) {
    const std::string name = path.filename().string();
    try {
      files.push_back(describe_file(path.string(), reports));
    } catch (const NotATrace& error) {
      if (!is_being_written_by_us(path)) left.add(path, error);
    } catch (const model::InputError& error) {
      if (named_like_a_trace(name) || name.ends_with(".json")) left.damaged.emplace_back(error.what());
    }
  }
  const auto append = [](auto& to, const auto& more) { to.insert(to.end(), more.begin(), more.end()); };
  found.skipped = std::move(left.damaged);
  // Beside exports, it is probably a rank of their job.
  const bool has_exports = std::ranges::count(files, model::Source::Nsys, &TraceFile::source) > 0;
  append(has_exports ? found.skipped : found.others, left.unexported);
  append(found.others, left.others);
  if (files.empty()) append(found.others, left.archives);
  drop_outdated_exports(files);
  drop_exported_reports(files);
  drop_launchers(files);
  find_late_ranks(files);
  return files;
}

/// An imported file's run is the newest that its rank is not yet in: a profiler schedule leaves a file for each rank
/// and cycle.
std::vector<Run> group_into_runs(std::vector<TraceFile> files) {
  std::stable_sort(files.begin(), files.end(), [](auto& a, auto& b) { return a.started_ns > b.started_ns; });
  std::map<std::tuple<model::Source, std::string, std::optional<int>, std::size_t>, Run> groups;
  std::map<std::tuple<model::Source, std::optional<int>, int>, std::size_t> cycles;
  for (std::size_t row = 0; row < files.size(); ++row) {
    TraceFile& file = files[row];
    const bool named = !file.run.empty();
    const bool ranked = file.rank && file.source != model::Source::Native;
    const std::size_t cycle = named ? 0 : ranked ? cycles[{file.source, file.world_size, *file.rank}]++ : ~row;
    Run& run = groups[{file.source, file.run, named ? std::nullopt : file.world_size, cycle}];
    run.started_ns = run.files.empty() ? file.started_ns : std::min(run.started_ns, file.started_ns);
    run.world_size = std::max(run.world_size, file.world_size);
    if (run.label.empty()) run.label = file.label;
    run.files.push_back(std::move(file));
  }
  std::vector<Run> runs;
  for (auto& [key, run] : groups) {
    std::sort(run.files.begin(), run.files.end(),
              [](auto& a, auto& b) { return std::tie(a.rank, a.path) < std::tie(b.rank, b.path); });
    const TraceFile& first = run.files.front();
    run.id = first.run.empty() ? as_valid_utf8(std::filesystem::path(first.path).filename().string()) : first.run;
    runs.push_back(std::move(run));
  }
  std::sort(runs.begin(), runs.end(),
            [](auto& a, auto& b) { return std::tie(a.started_ns, a.id) > std::tie(b.started_ns, b.id); });
  return runs;
}

}  // namespace

std::vector<int> Run::missing_ranks() const {
  std::set<std::optional<int>> present;
  for (const TraceFile& file : files) present.insert(file.rank);
  std::vector<int> missing;
  for (int rank = 0; rank < world_size.value_or(0); ++rank) {
    if (!present.contains(rank)) missing.push_back(rank);
  }
  return missing;
}

Found find_traces(const std::string& path, Reports reports) {
  Found found;
  std::error_code ignored;
  const bool directory = std::filesystem::is_directory(path, ignored);
  found.runs =
      group_into_runs(directory ? describe_directory(path, reports, found) : std::vector{describe_file(path, reports)});
  if (!found.runs.empty()) return found;
  const std::vector<std::string>& reasons = found.skipped.empty() ? found.others : found.skipped;
  if (!reasons.empty())
    throw model::InputError(as_valid_utf8(format("{} holds no readable trace: {}", path, reasons.front())));
  if (std::filesystem::is_directory(path + "/plugins/profile", ignored))
    with_file_name(path, [] { throw xla_profile("a log directory"); });
  throw model::InputError(as_valid_utf8(format("{} holds no trace. Only a program that uses CUDA leaves one", path)));
}

std::vector<std::string> reports_to_export(const std::string& path) try {
  std::error_code ignored;
  std::vector<std::string> reports;
  for (const std::filesystem::path& file : std::filesystem::is_directory(path, ignored)
                                               ? files_to_consider(path)
                                               : std::vector<std::filesystem::path>{path}) {
    if (is_nsys_report(file)) reports.push_back(file);
  }
  return reports;
} catch (const model::InputError&) {
  return {};
}

void drop_exported_reports(std::vector<TraceFile>& files) {
  // A session's start is known to the nanosecond.
  std::set<std::pair<std::int64_t, std::optional<int>>> exported;
  for (const TraceFile& file : files) {
    if (file.source == model::Source::Nsys && !file.is_report) exported.emplace(file.started_ns, file.rank);
  }
  std::erase_if(files, [&](const TraceFile& file) {
    return file.is_report && exported.contains({file.started_ns, file.rank});
  });
}

bool may_hold_a_profile(const std::string& path) try {
  describe_file(path);
  return true;
} catch (const NotATrace& error) {
  return error.kind >= NotATrace::Kind::Packed;
} catch (const model::InputError&) {
  return true;
}

}  // namespace whywait::import
