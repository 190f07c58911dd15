#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyzer/cli/reporting.hpp"

namespace whywait::cli {

struct Recording {
  std::vector<std::string> command;
  std::map<std::string, std::string> variables;  // The WHYWAIT_* variables that flags have set.
  ReadOptions reading;                           // Without traces.
  bool require_trace = false;
};

/// Runs the command under the recorder, stores source lines in its traces and reports on stderr. Returns the exit
/// code, or dies of the signal that the command died of. Throws InputError only before the command has started.
int record_and_report(Recording recording);

}  // namespace whywait::cli
