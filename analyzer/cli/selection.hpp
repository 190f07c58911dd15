#pragma once

#include "analyzer/cli/reporting.hpp"
#include "analyzer/import/discover.hpp"
#include "analyzer/job/job.hpp"
#include "analyzer/model/error.hpp"

namespace whywait::cli {

/// What the TRACE arguments come to, once a run, a rank and a shard are chosen.
struct Selection {
  std::vector<import::TraceFile> files;
  job::Job job;  // The members of saved results, and the notes so far.
};

/// ReadOptions::runs_back goes past the oldest run.
class NoSuchRun : public model::InputError {
 public:
  using model::InputError::InputError;
};

/// Throws InputError if an argument holds neither a trace nor a saved result, or not the run asked for.
Selection select_traces(const ReadOptions& options);

}  // namespace whywait::cli
