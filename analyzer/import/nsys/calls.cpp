#include <algorithm>
#include <tuple>

#include "analyzer/import/draft/names.hpp"
#include "analyzer/import/limits.hpp"
#include "analyzer/import/nsys/export.hpp"

namespace whywait::import::nsys {
namespace {

/// The export keeps a backtrace for each call. Equal ones become one stack.
void read_backtraces(Export& from) {
  using ChainFrame = std::tuple<std::int64_t, std::int64_t, std::int64_t, bool>;  // Depth, symbol, module, resolved.
  std::map<std::int64_t, std::vector<ChainFrame>> chains;
  from.database.scan("CUDA_CALLCHAINS", "id? stackDepth? symbol? module? unresolved?", [&](const Row& row) {
    auto& frames = chains[row[0]];
    if (frames.size() < limits::kStackFrames) frames.emplace_back(row[1], row[2], row[3], row[4] == 0);
  });
  for (auto& [id, frames] : chains) std::sort(frames.begin(), frames.end());

  for (auto& [key, draft] : from.processes) {
    model::Process& process = draft.process;
    std::map<std::vector<ChainFrame>, Index> stacks;
    Interner<1> modules;
    std::vector<Index> stack_of(draft.call_chains.size(), kNone);
    for (const auto& [id, row] : std::map(draft.call_chains.begin(), draft.call_chains.end())) {
      const auto chain = chains.find(id);
      if (chain == chains.end()) continue;
      const auto [entry, added] = stacks.try_emplace(chain->second, process.stacks.size());
      stack_of[row] = entry->second;
      if (!added) continue;
      model::Stack& stack = process.stacks.emplace_back();
      for (const auto& [depth, symbol, path, resolved] : chain->second) {
        const Index module = modules.intern({path});
        if (module == process.modules.size()) process.modules.push_back({as_valid_utf8(from.text(path)), ""});
        stack.push_back({.module = module, .function = resolved ? draft.text(from.text(symbol)) : 0});
      }
    }
    for (Index& stack : process.calls.stack) stack = stack == kNone ? kNone : stack_of[stack];
  }
}

void read_call_table(Export& from, const char* table, const char* columns) {
  from.database.scan(table, columns, [&](const Row& row) {
    const std::int64_t thread = row[2];
    ProcessDraft* draft = from.find(thread);
    if (!draft) return;
    const auto start = row.maybe(0), end = row.maybe(1);
    if (!start) return draft->flaws.count(Flaw::Incomplete);
    const auto [api, added] = draft->apis.try_emplace(row[3]);
    if (added) api->second = draft->api(from.text(api->first));
    model::Call call{*start, end.value_or(Draft::kOpenEnd), draft->thread(low_id(thread))};
    if (!end) call.flags |= model::kNeverReturned;
    call.result = error_code(row[5]);
    if (const auto chain = row.maybe(6)) {
      call.stack = draft->call_chains.try_emplace(*chain, draft->call_chains.size()).first->second;
    }
    draft->add_call(call, api->second, row[4]);
  });
}

/// The sync's type is not read: its numbers change between versions, and the call's name tells the same.
void read_sync_table(Export& from, const char* table) {
  from.database.scan(table, "globalPid? correlationId? contextId? streamId? eventId? eventSyncId? start?",
                     [&](const Row& row) {
                       ProcessDraft* draft = from.find(row[0]);
                       if (!draft) return;
                       const std::int64_t stream = optional_id(row[3]) != 0 ? row[3] : kUnstated;
                       draft->add_note({.time = row.maybe(6),
                                        .correlation = optional_id(row[1]),
                                        .stream = draft->stream(kUnstated, row.maybe(2).value_or(kUnstated), stream),
                                        .event = optional_id(row[4]),
                                        .recording = optional_id(row[5])});
                     });
}

}  // namespace

void read_calls(Export& from) {
  read_call_table(from, "CUPTI_ACTIVITY_KIND_RUNTIME",
                  "start end globalTid nameId correlationId? returnValue? callchainId?");
  for (const char* table : {"MPI_P2P_EVENTS", "MPI_COLLECTIVES_EVENTS", "MPI_START_WAIT_EVENTS", "MPI_OTHER_EVENTS"}) {
    read_call_table(from, table, "start end globalTid textId correlationId? returnValue? callchainId?");
  }
  read_backtraces(from);
  read_sync_table(from, "CUPTI_ACTIVITY_KIND_CUDA_EVENT");
  read_sync_table(from, "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION");
}

}  // namespace whywait::import::nsys
