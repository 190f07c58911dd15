#pragma once

#include "analyzer/analysis/findings/subject.hpp"
#include "analyzer/analysis/program/reader.hpp"

namespace whywait::analysis {

/// Follows the wait of an operation back, to the start of its iteration at most, and says what the waits on the way
/// protect.
Explanation explain_wait(const ProgramReader& reader, const Result& result, Subject subject);

}  // namespace whywait::analysis
