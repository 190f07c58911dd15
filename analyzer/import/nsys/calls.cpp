#include "analyzer/import/nsys/call_chains.hpp"

namespace whywait::import::nsys {
namespace {

void read_call_table(Export& from, CallChains& chains, const char* table, std::string columns) {
  // Each column costs a tenth of the time, and most exports have no backtraces.
  const bool has_chains = from.database.has_table("CUDA_CALLCHAINS");
  if (has_chains) columns += " callchainId?";
  from.database.scan(table, columns, [&](const Row& row) {
    const std::int64_t thread = row[2];
    ProcessDraft* draft = from.find(thread);
    if (!draft) return;
    const auto start = row.maybe(0), end = row.maybe(1);
    if (!start) return draft->flaws.count(Flaw::Incomplete);
    std::optional<ApiName>& api = draft->apis[{row[3]}];
    if (!api) api = draft->api(from.text(row[3]));
    model::Call call{*start, end.value_or(Draft::kOpenEnd), draft->thread(low_id(thread))};
    if (!end) call.flags |= model::kNeverReturned;
    call.result = error_code(row[5]);
    if (has_chains && row.maybe(6)) call.stack = chains.ask_for(row[6]);
    draft->add_call(call, *api, row[4]);
  });
}

/// The sync's type is not read: its numbers change between versions, and the call's name tells the same.
void read_sync_table(Export& from, const char* table) {
  from.database.scan(
      table, "globalPid? correlationId? contextId? streamId? eventId? eventSyncId? start? greenContextId?",
      [&](const Row& row) {
        ProcessDraft* draft = from.find(row[0]);
        if (!draft) return;
        const std::int64_t stream = optional_id(row[3]) != 0 ? row[3] : kUnstated;
        draft->add_note({.time = row.maybe(6),
                         .correlation = optional_id(row[1]),
                         .stream = draft->stream(kUnstated, draft->context(row.maybe(2), row[7]), stream),
                         .event = optional_id(row[4]),
                         .recording = optional_id(row[5])});
      });
}

}  // namespace

void read_calls(Export& from) {
  CallChains chains(from);
  read_call_table(from, chains, "CUPTI_ACTIVITY_KIND_RUNTIME",
                  "start end globalTid nameId correlationId? returnValue?");
  for (const char* table : {"MPI_P2P_EVENTS", "MPI_COLLECTIVES_EVENTS", "MPI_START_WAIT_EVENTS", "MPI_OTHER_EVENTS"}) {
    read_call_table(from, chains, table, "start end globalTid textId correlationId? returnValue?");
  }
  chains.read("CUDA_CALLCHAINS");
  for (auto& [key, draft] : from.processes) {
    for (Index& stack : draft.process.calls.stack) stack = chains.stack(draft, stack);
  }
  read_sync_table(from, "CUPTI_ACTIVITY_KIND_CUDA_EVENT");
  read_sync_table(from, "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION");
}

}  // namespace whywait::import::nsys
