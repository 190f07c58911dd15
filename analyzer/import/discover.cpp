#include "analyzer/import/discover.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <tuple>

#include "analyzer/import/draft/names.hpp"
#include "analyzer/import/readers.hpp"
#include "analyzer/import/sqlite/database.hpp"
#include "analyzer/import/trace_format.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::import {
namespace {

TraceFile describe_file(const std::string& path) {
  TraceFile file{.path = path};
  with_file_name(path, [&] {
    const Container container = container_of(path);
    if (struct stat status{}; stat(path.c_str(), &status) == 0) {
      file.bytes = status.st_size;
      file.started_ns = std::clamp<std::int64_t>(status.st_mtim.tv_sec, 0, std::int64_t{1} << 33) * 1'000'000'000 +
                        status.st_mtim.tv_nsec;
    }
    if (container == Container::Json) {
      file.source = model::Source::Kineto;
      return describe_kineto(file);
    }
    read_database(path, [&](Database& database) {
      file.source = source_of(database);
      (file.source == model::Source::Native ? describe_native : describe_nsys)(database, file);
    });
  });
  return file;
}

/// Whether it is worth telling the user that this file is not a trace. Reports and settings are JSON too.
bool named_like_a_trace(std::filesystem::path path) {
  if (path.extension() == ".nsys-rep") return !exists(path.replace_extension(".sqlite"));
  const std::string name = path.filename().string();
  return name.ends_with(".sqlite") || name.ends_with(".json.gz") || name.ends_with(".trace.json");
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

std::vector<TraceFile> describe_directory(const std::string& directory, std::vector<std::string>& skipped) {
  std::vector<std::filesystem::path> paths;
  with_file_name(directory, [&] { paths.assign(std::filesystem::directory_iterator(directory), {}); });
  std::sort(paths.begin(), paths.end());
  std::vector<TraceFile> files;
  for (const std::filesystem::path& path : paths) {
    const std::string name = path.filename().string();
    if (name.starts_with('.') || name.ends_with(".partial")) continue;
    try {
      files.push_back(describe_file(path.string()));
    } catch (const NotATrace& error) {
      if (named_like_a_trace(path)) skipped.emplace_back(error.what());
    } catch (const model::InputError& error) {
      if (named_like_a_trace(path) || name.ends_with(".json")) skipped.emplace_back(error.what());
    }
  }
  drop_launchers(files);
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

Found find_traces(const std::string& path) {
  Found found;
  std::error_code ignored;
  const bool directory = std::filesystem::is_directory(path, ignored);
  found.runs = group_into_runs(directory ? describe_directory(path, found.skipped) : std::vector{describe_file(path)});
  if (!found.runs.empty()) return found;
  throw model::InputError(
      as_valid_utf8(found.skipped.empty() ? format("{} holds no trace. Only a program that uses CUDA leaves one", path)
                                          : format("{} holds no readable trace: {}", path, found.skipped.front())));
}

}  // namespace whywait::import
