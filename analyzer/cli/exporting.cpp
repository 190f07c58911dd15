#include "analyzer/cli/exporting.hpp"

#include <filesystem>

#include "analyzer/cli/terminal.hpp"
#include "analyzer/cli/workers.hpp"
#include "analyzer/import/discover.hpp"
#include "analyzer/import/nsys/reports.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::cli {

void export_reports(const ReadOptions& options) {
  constexpr std::uint64_t kMemoryPerReportByte = 10;  // A report is compressed.
  std::vector<std::string> reports;
  for (const std::string& path : options.traces) {
    for (std::string& report : import::reports_to_export(path)) reports.push_back(std::move(report));
  }
  const import::nsys::PendingExports pending = import::nsys::pending_exports(reports);
  if (pending.reports.empty()) return;
  const std::size_t more = pending.reports.size() - 1;
  tell(format("exporting {}{} into {} with {}", pending.reports.front(), more == 0 ? "" : format(" and {} more", more),
              pending.directory, pending.exporter));
  std::vector<Task> tasks;
  tasks.reserve(pending.reports.size());
  for (const std::string& report : pending.reports) {
    std::error_code error;
    const std::uint64_t bytes = std::filesystem::file_size(report, error);
    tasks.push_back({report, error ? 0 : kMemoryPerReportByte * bytes});
  }
  run_tasks(tasks, options.workers, memory_allowance(), [&](std::size_t task, const TaskProgress& progress) {
    progress("exporting", 0);
    import::nsys::export_ahead(tasks[task].name);
  });
}

}  // namespace whywait::cli
