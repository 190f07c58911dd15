#pragma once

#include "analyzer/job/job.hpp"
#include "analyzer/report/timeline/timeline.hpp"

namespace whywait::report {

/// What all processes may take together, which keeps the export under 160 MB. The viewer holds it in a browser tab.
inline constexpr std::uint64_t kPerfettoBytes = 158'000'000;

struct PerfettoPart {
  Timeline timeline;
  std::uint64_t bytes = 0;  // In the export, at most.
};

/// As much of a process's timeline as takes `most_bytes` in the export, together with its findings.
PerfettoPart perfetto_part(const model::Process& process, const analysis::Result& result,
                           const analysis::Detail& detail, std::uint64_t most_bytes);

/// The Trace Event Format (JSON), for ui.perfetto.dev. `parts` has one for each member.
std::string perfetto_trace(const job::Job& job, const std::vector<PerfettoPart>& parts);

}  // namespace whywait::report
