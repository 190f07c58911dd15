#pragma once

#include "analyzer/job/job.hpp"
#include "analyzer/report/timeline/timeline.hpp"

namespace whywait::report {

/// The operations, calls and ranges of all processes together: some 160 MB, all of which the viewer holds in a browser
/// tab.
inline constexpr std::uint64_t kMostPerfettoItems = 500'000;

/// The Trace Event Format (JSON), for ui.perfetto.dev. `timelines` has one for each member.
std::string perfetto_trace(const job::Job& job, const std::vector<Timeline>& timelines);

}  // namespace whywait::report
