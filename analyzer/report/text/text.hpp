#pragma once

#include "analyzer/analysis/result/result.hpp"
#include "analyzer/analysis/result/waits.hpp"
#include "analyzer/report/text/page.hpp"

namespace whywait::report {

/// The whole report on one process.
void write_process(Page& page, const analysis::Result& result);
void write_explanation(Page& page, const analysis::Explanation& explanation);

// Its sections.
void write_device(Page& page, const analysis::Result& result, const analysis::DeviceResult& device);
void write_stalls(Page& page, const analysis::Result& result, const analysis::DeviceResult& device);
void write_sketch(Page& page, const analysis::Sketch& sketch);
void write_findings(Page& page, const analysis::Result& result);
void write_statement(Page& page, std::string_view lead, const analysis::Statement& statement);

}  // namespace whywait::report
