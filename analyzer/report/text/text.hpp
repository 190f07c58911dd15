#pragma once

#include "analyzer/analysis/result/result.hpp"
#include "analyzer/analysis/result/waits.hpp"
#include "analyzer/report/text/page.hpp"

namespace whywait::report {

void write_explanation(Page& page, const analysis::Explanation& explanation);

/// Its lanes and their legend.
void write_sketch(Page& page, const analysis::Sketch& sketch);

}  // namespace whywait::report
