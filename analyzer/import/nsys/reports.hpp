#pragma once

#include <functional>
#include <string>
#include <vector>

/// Nsight Systems' own files, which are read through an export in the user's cache. All of this may run on several
/// threads at once.
namespace whywait::import::nsys {

/// Calls `read` with the path of the report's export, which is made first if the cache lacks it. If it cannot be,
/// throws NotATrace with the reason and the command for it; this process does not try that export again.
void with_export(const std::string& report, const std::function<void(const std::string& database)>& read);

struct PendingExports {
  std::vector<std::string> reports;
  std::string exporter, directory;
};

/// Those of the reports that reading would start nsys for. This process will trim none of the reports' exports.
PendingExports pending_exports(const std::vector<std::string>& reports);

/// Exports now, unless another command is doing so. A failure is kept for `with_export` to throw.
void export_ahead(const std::string& report);

}  // namespace whywait::import::nsys
