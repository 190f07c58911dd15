#pragma once

#include "analyzer/cli/reporting.hpp"

namespace whywait::cli {

/// Has nsys export the Nsight Systems reports among the traces that the cache lacks, several at once, and says so on
/// stderr. An export that fails is left for the reading of that file to report.
void export_reports(const ReadOptions& options);

}  // namespace whywait::cli
