#pragma once

#include "analyzer/analysis/host/profile.hpp"
#include "analyzer/analysis/result/place.hpp"

namespace whywait::analysis {

Place place_of_frame(const model::Process& process, const model::Frame& frame);
/// "resize (images.py:301)", or only the name where it has no line.
std::string describe_frame(const model::Process& process, const model::Frame& frame);
/// The deed's own line. Native code that has none goes by the calls on either side, each of which may be none.
Place place_of_deed(const model::Process& process, const Deed& deed, CallId before, CallId after);

/// The function that takes most of these portions, with its share of them; null if they have none.
std::pair<const model::Frame*, double> slowest_function(const model::Process& process, const HostProfile& profile,
                                                        std::span<const Portion> portions);

}  // namespace whywait::analysis
