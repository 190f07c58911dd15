#pragma once

#include <functional>

#include "analyzer/analysis/analyze.hpp"
#include "analyzer/cli/reporting.hpp"
#include "analyzer/job/job.hpp"

namespace whywait::cli {

/// Shown each process while its tables are in memory, with previews in its findings. Calls come one at a time, from
/// any thread and in any order; identity.path and identity.pid tell which member of the job it becomes.
using Visitor = std::function<void(const model::Process&, const analysis::Result&, const analysis::Detail&)>;

/// Reads and analyses the traces, several at once within a bound on memory. A trace that fails is named in
/// Job::unreadable. Throws InputError if none is left, and if there is a visitor but only saved results.
job::Job load_job(const ReadOptions& options, const Visitor& visit = {});

/// Reads one member's tables again.
model::Process reload(const job::Member& member, const ReadOptions& options);

}  // namespace whywait::cli
