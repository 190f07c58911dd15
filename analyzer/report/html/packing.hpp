#pragma once

#include "analyzer/report/timeline/lanes.hpp"

namespace whywait::report {

/// Appends each row of the lanes as five columns of variable-length numbers, as page/unpack.ts reads them.
void pack_slices(const std::vector<Lane>& lanes, std::string& bytes);

/// The header's length, the header and the slices: deflated, then in base64.
std::string pack_drawing(std::string_view header, std::string_view slices);

}  // namespace whywait::report
