#include "analyzer/import/import.hpp"

#include <filesystem>

#include "analyzer/import/draft/names.hpp"
#include "analyzer/import/nsys/reports.hpp"
#include "analyzer/import/readers.hpp"
#include "analyzer/import/sqlite/database.hpp"
#include "analyzer/import/trace_format.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::import {

void with_file_name(const std::string& path, const std::function<void()>& work) {
  const auto named = [&](std::string_view text) { return as_valid_utf8(format("{} {}", path, text)); };
  try {
    work();
  } catch (const NoGpuActivity& error) {
    throw NoGpuActivity(named(error.what()));
  } catch (const NotATrace& error) {
    throw NotATrace(error.kind, named(error.what()));
  } catch (const model::InputError& error) {
    throw model::InputError(named(error.what()));
  } catch (const std::filesystem::filesystem_error& error) {
    throw model::InputError(named("cannot be read: " + error.code().message()));
  } catch (const std::bad_alloc&) {
    throw model::InputError(named("does not fit in this machine's memory"));
  }
}

std::vector<model::Process> read_trace(const std::string& path, const Progress& progress) {
  std::vector<model::Process> processes;
  const auto read_sqlite = [&](const std::string& file) {
    read_database(file, [&](Database& database) {
      processes.clear();
      if (source_of(database) == model::Source::Native) {
        processes.push_back(read_native(database, path, progress));
      } else {
        processes = read_nsys(database, progress);
      }
    });
  };
  with_file_name(path, [&] {
    switch (container_of(path)) {
      case Container::Sqlite: return read_sqlite(path);
      case Container::Json: return processes.push_back(read_kineto(path, progress));
      case Container::NsysReport: return nsys::with_export(path, read_sqlite);
    }
  });
  for (model::Process& process : processes) process.identity.path = as_valid_utf8(path);
  if (progress) progress(1);
  return processes;
}

}  // namespace whywait::import
