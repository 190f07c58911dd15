#pragma once

#include <functional>

#include "analyzer/analysis/analyze.hpp"
#include "analyzer/job/job.hpp"
#include "analyzer/report/document.hpp"

/// One self-contained page. Its script is in page/, where report.ts and drawing.ts describe what is written here.
namespace whywait::report {

/// What all processes may take together, which keeps the page under 25 MB.
inline constexpr std::size_t kPageBytes = 23'000'000;

/// A process's timeline and charts, compressed, as text. With its findings it takes at most about `most_bytes`.
std::string page_drawing(const model::Process& process, const analysis::Result& result, const analysis::Detail& detail,
                         std::size_t most_bytes);

/// `drawings` has one for each member.
std::string html_page(const job::Job& job, const std::vector<std::string>& drawings);
/// A page of one document, with no timeline.
std::string html_page(std::string_view title, const std::function<void(Document&)>& write);

}  // namespace whywait::report
