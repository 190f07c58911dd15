#pragma once

#include "analyzer/cli/reporting.hpp"
#include "analyzer/model/process.hpp"
#include "analyzer/report/text/page.hpp"

namespace whywait::cli {

/// Names traces in the commands that a report suggests. It names the file and never its directory, which may hold
/// a newer run by the time the command is pasted.
class Hints {
 public:
  /// `example` is one of the traces. If its path is long, a shell variable stands for it, or with `several` for its
  /// directory.
  Hints(const ReadOptions& options, const std::string& example, bool several);

  std::string arguments(const model::Identity& identity, bool shares_file, const analysis::Scope& scope) const;
  /// The report, followed by the line that sets the variable if it uses that.
  std::string finish(const std::string& text, const report::Style& style) const;

 private:
  std::string reading_flags_;
  std::string abbreviated_;
};

}  // namespace whywait::cli
