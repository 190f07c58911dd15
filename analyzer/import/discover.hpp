#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/process.hpp"

namespace whywait::import {

/// What can be told of a trace file without reading its records.
struct TraceFile {
  std::string path;
  model::Source source = model::Source::Native;
  bool is_report = false;  // Nsight Systems' own format. What follows is that of its export.
  std::uint64_t bytes = 0;
  std::string run;         // Empty for Nsight Systems and Kineto, whose files do not name their run.
  std::string invocation;  // Shared by a launcher and its tasks on one host, although their runs differ.
  std::string label;
  bool idle = false;  // Known to hold no GPU operation.
  std::optional<int> rank;
  std::optional<int> world_size;
  std::int64_t started_ns = 0;  // Unix time; the file's modification time where the trace does not tell.
};

/// The files of one invocation of a program or of its launcher.
struct Run {
  std::string id;  // The recorded id, or for imported traces the first file's name.
  std::string label;
  std::int64_t started_ns = 0;
  std::optional<int> world_size;
  std::vector<TraceFile> files;  // By rank, then by path. Never empty.

  /// The ranks below world_size that have no file.
  std::vector<int> missing_ranks() const;
};

/// What one TRACE argument holds.
struct Found {
  std::vector<Run> runs;  // Newest first. Never empty; a file gives one run of one file.
  /// A sentence for each file of a directory that is named like a trace but cannot be read as one.
  std::vector<std::string> skipped;
  /// The same for each that is sound, but packed or another profiler's. No run lacks anything for want of it.
  std::vector<std::string> others;
};

/// Only its export tells a report's rank and start. One that is left unexported counts as a run alone.
enum class Reports : bool { LeaveUnexported, Export };

/// Looks at a file, or at the files directly in a directory. Imported files with a rank form runs of one file for each
/// rank; one without a rank is a run alone. Throws model::InputError when there is no trace.
Found find_traces(const std::string& path, Reports reports = Reports::Export);

/// The Nsight Systems reports whose exports `find_traces` would need.
std::vector<std::string> reports_to_export(const std::string& path);

/// Drops each report whose export is among the files too, under whatever name.
void drop_exported_reports(std::vector<TraceFile>& files);

/// Whether the file is a profile of any kind, readable or not, or may hold one.
bool may_hold_a_profile(const std::string& path);

}  // namespace whywait::import
