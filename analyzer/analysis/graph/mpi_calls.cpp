#include "analyzer/analysis/graph/mpi_calls.hpp"

namespace whywait::analysis {

std::vector<MpiCall> whole_mpi_calls(const model::Process& process, IdRange<CallId> among) {
  const model::Calls& calls = process.calls;
  std::vector<MpiCall> whole;
  Table<ThreadId, std::optional<std::size_t>> open(process.threads.size());
  Table<ThreadId, bool> interrupted(process.threads.size());
  for (const CallId call : among) {
    const ThreadId thread = calls.thread[call];
    const bool inside = (calls.flags[call] & model::kInsideMpi) != 0;
    const bool is_mpi = process.api_kind(call) == model::ApiKind::Mpi;
    MpiCall* last = open[thread] ? &whole[*open[thread]] : nullptr;
    const bool adjoins = last != nullptr && calls.start[call] <= last->when.end;
    if (adjoins && (is_mpi ? interrupted[thread] && calls.api[call] == calls.api[last->first_piece] : inside)) {
      last->when.end = calls.end[call];
      if (is_mpi) last->last_piece = call;
    } else if (is_mpi) {
      open[thread] = whole.size();
      whole.push_back({call, call, {calls.start[call], calls.end[call]}});
    }
    interrupted[thread] = !is_mpi;
  }
  return whole;
}

}  // namespace whywait::analysis
