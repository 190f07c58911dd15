#pragma once

#include "analyzer/job/job.hpp"
#include "analyzer/report/json/writer.hpp"

namespace whywait::report {

/// The page's words and figures: the Report of page/report.ts.
void write_page_summary(JsonWriter& json, const job::Job& job);
/// Its ProcessReport.
void write_page_process(JsonWriter& json, const job::Member& member);

/// A field whose text may come from the traced program.
void write_shown(JsonWriter& json, std::string_view key, std::string_view text);
void write_shown(JsonWriter& json, std::string_view key, const std::vector<std::string>& texts);

}  // namespace whywait::report
