#pragma once

#include "analyzer/analysis/fixes/fix.hpp"

/// The programs of a long trace are a sample of it. What a finding counts is counted in the whole.
namespace whywait::analysis {

/// The part's worst instance is a run of calls that issue from `blocker` to `waiter`. Where a stretch has cut that run
/// out of a longer one in the same iteration, this gives the longer one, and the time of its calls.
SeenWait whole_run(const Evidence& evidence, const Part& part);

/// How many streams of the steady part are in no program, and run the work of these calls from the same places.
std::size_t count_unsampled_streams(const Evidence& evidence, std::span<const Part> parts);

/// A site's count is scaled up from the sample by time, which misjudges one whose calls come in bursts. For each site,
/// the factor that makes the sample's calls add up to the steady part's.
std::map<std::uint64_t, double> site_corrections(const Graph& graph, const Window& window,
                                                 const std::vector<Program>& programs);

}  // namespace whywait::analysis
