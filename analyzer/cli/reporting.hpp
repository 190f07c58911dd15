#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/job/job.hpp"
#include "analyzer/report/document.hpp"

namespace whywait::cli {

/// One of several parts of a job, each analysed by a process of its own.
struct Shard {
  int index = 0;
  int count = 1;
};

/// What every command that reads traces is told.
struct ReadOptions {
  std::vector<std::string> traces;
  analysis::Scope scope;
  std::vector<std::string> sources;
  std::vector<std::string> communication;  // Words in the names of the user's own communication kernels.
  std::string run;                         // A label or an id; empty for the newest.
  std::optional<int> rank;
  std::optional<std::int64_t> pid;
  std::optional<Shard> shard;
  unsigned workers = 0;       // 0 for as many as there are cores.
  std::size_t runs_back = 0;  // 1 for the run before the newest.
  bool only_run = false;      // Refuses a directory of several, unless `run` chooses.
  bool to_be_saved = false;   // Peers' results may be joined with it later.
};

std::vector<std::string> report_formats();
/// Those of `render`.
std::vector<std::string> document_formats();

/// The report in `format`, styled for `stream` (null for a file). Throws InputError.
std::string make_report(const ReadOptions& options, const std::string& format, std::FILE* stream);

/// People who ask for one rank need not be told that the others are missing. A saved result must keep that.
void overlook_other_ranks(job::Job& job, const ReadOptions& options);

/// The chain behind the worst wait of `what`, as text. Throws InputError.
std::string make_explanation(const ReadOptions& options, const std::string& what, std::FILE* stream);

/// A result that has no timeline.
struct Outcome {
  std::string title;  // Of its page.
  std::function<void(report::Document&)> write;
  std::string json;
};

std::string render(const Outcome& outcome, const std::string& format, std::FILE* stream);

}  // namespace whywait::cli
