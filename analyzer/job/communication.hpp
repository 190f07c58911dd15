#pragma once

#include "analyzer/analysis/intervals.hpp"
#include "analyzer/job/member.hpp"

namespace whywait::job {

/// How many calls of a series are kept to be matched, and how many series keep any.
inline constexpr std::size_t kCallsKept = 4096, kSeriesKept = 32;

/// The process's collectives and MPI calls that occur in its steady part, longest first.
std::vector<Series> list_communication(const model::Process& process, const analysis::Result& result);

}  // namespace whywait::job
