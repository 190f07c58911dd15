#pragma once

#include <functional>

#include "analyzer/job/check.hpp"
#include "analyzer/job/diff.hpp"
#include "analyzer/report/document.hpp"

/// Every report for people, in the words that all formats share.
namespace whywait::report {

/// How a command would name a member's trace and its options, quoted for a shell. Empty where none are suggested.
using TraceArguments = std::function<std::string(const job::Member&)>;

struct ProcessSetting {
  TraceArguments arguments;
  bool within_job = false;  // It stands below the job's report, whose numbers its findings then have.
  bool with_notes = true;   // The job's own notes and warnings.
};

void write_process(Document& document, const job::Job& job, std::size_t member, const ProcessSetting& setting);
/// The verdict, the straggler, the folded findings, a row per rank and GPU, and the collectives.
void write_job(Document& document, const job::Job& job, const TraceArguments& arguments);
void write_diff(Document& document, const job::Job& before, const job::Job& after, const job::Diff& diff);
void write_check(Document& document, const std::vector<job::Ruling>& rulings);

// Sections of those.
/// Failed calls, the title with the pace of `timed`, and the verdict.
void write_opening(Document& document, const std::vector<std::string>& errors, std::string_view title,
                   const analysis::Result& timed, std::string_view verdict);
void write_notes(Document& document, const job::Job& job);
void write_own_findings(Document& document, const job::Job& job, std::size_t member, const ProcessSetting& setting);
void write_folded_findings(Document& document, const job::Job& job, const TraceArguments& arguments);
void write_host_time(Document& document, const analysis::Result& result);
void write_device(Document& document, const analysis::Result& result, const analysis::DeviceResult& device);
void write_ranks(Document& document, const job::Job& job);
void write_collectives(Document& document, const job::Job& job);

/// Empty without arguments or a `what`.
std::string explain_command(const TraceArguments& arguments, const job::Member& member, std::string_view what);

}  // namespace whywait::report
