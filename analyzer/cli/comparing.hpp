#pragma once

#include "analyzer/cli/reporting.hpp"
#include "analyzer/job/job.hpp"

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

}  // namespace whywait::cli
