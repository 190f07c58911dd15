#pragma once

#include <functional>

#include "analyzer/job/check.hpp"
#include "analyzer/job/diff.hpp"
#include "analyzer/report/document.hpp"

/// The reports that read the same as text and as Markdown.
namespace whywait::report {

/// How a command would name a member's trace and its options, quoted for a shell.
using TraceArguments = std::function<std::string(const job::Member&)>;

/// The job's notes and warnings, which come before anything else.
void write_notes(Document& document, const job::Job& job);
/// A row per rank and GPU, the collectives, the straggler and the folded findings.
void write_job(Document& document, const job::Job& job, const TraceArguments& arguments);
/// One process in tables, for where there is no terminal to draw on.
void write_process_tables(Document& document, const analysis::Result& result);
void write_diff(Document& document, const job::Job& before, const job::Job& after, const job::Diff& diff);
void write_check(Document& document, const std::vector<job::Ruling>& rulings);

// Sections of those.
void write_ranks(Document& document, const job::Job& job);
void write_collectives(Document& document, const job::Job& job);
void write_folded_findings(Document& document, const job::Job& job, const TraceArguments& arguments);
/// What a finding says below its headline and score.
void write_finding_body(Document& document, const analysis::Finding& finding);
/// "1. Give stream 14 a higher priority [sm_capacity]".
std::string finding_headline(const analysis::Finding& finding);
/// Its predicted times, and what it is scored with. `together` is how many findings share its number.
std::string finding_score(const analysis::Result& result, const analysis::Finding& finding, std::size_t together);

}  // namespace whywait::report
