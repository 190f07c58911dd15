#pragma once

#include "analyzer/analysis/result/result.hpp"
#include "analyzer/analysis/result/waits.hpp"

namespace whywait::analysis {

struct Options {
  Scope scope;
  bool previews = false;  // Whether findings carry a predicted timeline.
};

/// A time in which a device ran no compute kernel, and what it is charged to.
struct Stall {
  Index device = 0;
  Cause cause = Cause::Unknown;
  SeenWait seen;
};

/// What a timeline needs beside the process's own tables.
struct Detail {
  WaitTable waits;
  std::vector<Stall> stalls;                    // In order per device, over the window; without plain dispatch.
  std::vector<HostSlice> host_time;             // In order.
  Table<CallId, std::optional<Cause>> blocked;  // Why a call blocked its thread, if it did,
  Table<CallId, OpId> blockers;                 // and the operation that it waited for.
};

/// Throws InputError if the process ran nothing on a GPU, or has no such range or phase.
Result analyze(const model::Process& process, Options options, Detail* detail = nullptr);

/// Follows back the worst wait of `what`: a kernel name, a stream, file:line, an operation's id, or empty for any.
/// Gives nothing if the process has no such thing.
std::optional<Explanation> explain(const model::Process& process, const Options& options, std::string_view what);

}  // namespace whywait::analysis
