#pragma once

#include "analyzer/analysis/window/window.hpp"

namespace whywait::analysis {

/// The default window as budget files and saved results of format 1 have it. Their figures describe this part of a
/// run, so a run is compared with them on the same part.
Window first_format_window(const Graph& graph);

}  // namespace whywait::analysis
