#pragma once

#include "analyzer/cli/reporting.hpp"

/// The formats that hold a timeline, and so need each process's tables as well as its result.
namespace whywait::cli {

std::string html_report(const ReadOptions& options, std::FILE* stream);
std::string perfetto_report(const ReadOptions& options, std::FILE* stream);

}  // namespace whywait::cli
