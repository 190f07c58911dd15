#pragma once

#include "analyzer/job/check.hpp"
#include "analyzer/job/diff.hpp"
#include "analyzer/report/json/reader.hpp"
#include "analyzer/report/json/writer.hpp"

/// Whole JSON documents, which docs/json.md describes.
namespace whywait::report {

std::string job_json(const job::Job& job);
std::string diff_json(const job::Job& before, const job::Job& after, const job::Diff& diff);
std::string check_json(const std::vector<job::Ruling>& rulings);

/// Whether the file has the keys that job_json writes, in any order. Reads little of a trace.
bool is_saved_result(const std::string& path);
/// Its members and unreadable traces, not yet summarized. Throws InputError, naming the file.
job::Job read_saved_result(const std::string& path);

std::string budgets_json(const job::Budgets& budgets);
/// Throws InputError on any key or value that it does not understand.
job::Budgets read_budgets(const std::string& path);

/// What a pace and a baseline both say of the time before and between the iterations.
void write_rhythm_fields(JsonWriter& json, const job::Pace& pace);
void read_rhythm_fields(const JsonValue& from, job::Pace& pace);
/// The fields of a run's timing, inside an object that the caller has opened.
void write_timing_fields(JsonWriter& json, const job::Timing& timing);

}  // namespace whywait::report
