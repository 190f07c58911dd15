#pragma once

#include "analyzer/import/discover.hpp"
#include "analyzer/import/draft/draft.hpp"
#include "analyzer/import/import.hpp"

/// One pair for each source: `describe` fills in what is cheap to tell, and `read` takes the records.
namespace whywait::import {

class Database;

void describe_native(Database& database, TraceFile& file);
model::Process read_native(Database& database, const std::string& path, const Progress& progress);

void describe_nsys(Database& database, TraceFile& file);
std::vector<model::Process> read_nsys(Database& database, const Progress& progress);

void describe_kineto(TraceFile& file);
/// For a file whose header gave no rank. It has to unpack all of a gzipped one.
void describe_kineto_by_its_end(TraceFile& file);
model::Process read_kineto(const std::string& path, const Progress& progress);

/// Runs `work`, putting the file's name in front of any error's text.
void with_file_name(const std::string& path, const std::function<void()>& work);

}  // namespace whywait::import
