#pragma once

#include <functional>

#include "analyzer/analysis/analyze.hpp"
#include "analyzer/cli/selection.hpp"

namespace whywait::cli {

/// Shown each process while its tables are in memory, with previews in its findings. Calls come one at a time, from
/// any thread and in any order; identity.path and identity.pid tell which member of the job it becomes.
using Visitor = std::function<void(const model::Process&, const analysis::Result&, const analysis::Detail&)>;

/// Reads and analyses the traces, several at once within a bound on memory. A trace that fails is named in
/// Job::unreadable. Throws InputError if none is left, and if there is a visitor but only saved results.
job::Job load_job(const ReadOptions& options, const Visitor& visit = {});
/// The same, for a caller that first needs to know how many files there are.
job::Job load_job(Selection selection, const ReadOptions& options, const Visitor& visit = {});

using ProcessVisitor = std::function<void(const model::Process&, bool shares_file)>;

/// Shows the processes of one file that the options ask for, without analysing them. Throws InputError if there is
/// none.
void revisit(const std::string& path, const ReadOptions& options, const ProcessVisitor& visit);

}  // namespace whywait::cli
