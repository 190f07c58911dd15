#pragma once

#include "analyzer/cli/reporting.hpp"
#include "analyzer/cli/selection.hpp"

/// The formats that hold a timeline, and so need each process's tables as well as its result.
namespace whywait::cli {

template <typename Drawing>
struct DrawnJob {
  job::Job job;
  std::vector<Drawing> drawings;  // One for each member.
};

DrawnJob<std::string> load_for_page(const Selection& selection, const ReadOptions& options);

std::string html_report(const ReadOptions& options, std::FILE* stream);
std::string perfetto_report(const ReadOptions& options, std::FILE* stream);

}  // namespace whywait::cli
