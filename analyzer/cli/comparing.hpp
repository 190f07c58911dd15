#pragma once

#include "analyzer/cli/reporting.hpp"
#include "analyzer/job/timing.hpp"

namespace whywait::cli {

struct DiffOptions {
  ReadOptions read;  // Without traces.
  std::string before, after;
  std::string noise;
  std::string format = "text";
};

/// Throws InputError.
std::string make_diff(const DiffOptions& options, std::FILE* stream);

/// Throws InputError unless both were analysed over the same range.
void require_same_range(const job::Job& a, const job::Job& b);

/// Has `load` read a run so that the same part of it is judged as of the baseline.
job::Job load_like(const job::Timing& baseline, ReadOptions options,
                   const std::function<job::Job(const ReadOptions&)>& load);

}  // namespace whywait::cli
