#include "injector/store/fact_rows.hpp"

namespace whywait::injector {

bool write_facts(const Facts& facts, Database& database, Catalog& catalog) {
  const std::int64_t changes_before = database.run("SELECT total_changes()");
  for (const Notice& notice : facts.notices) {
    database.run("INSERT INTO notices VALUES (?, ?, ?, ?)", catalog.time(notice.time), notice.code, notice.message,
                 notice.incomplete);
  }
  for (const CaptureInterval& capture : facts.captures) {
    database.run("INSERT OR REPLACE INTO captures VALUES (?, ?, ?)", capture.id, catalog.time(capture.start),
                 capture.end ? catalog.time(*capture.end) : kNull);
  }
  for (const Loss& loss : facts.losses) {
    database.run("INSERT INTO losses VALUES (?, ?, ?, ?)", catalog.time(loss.start), catalog.time(loss.end),
                 loss.records, loss.reason);
  }
  for (const DeviceProperties& device : facts.devices) {
    database.run(
        "INSERT OR REPLACE INTO devices VALUES (?, nullif(?, ''), nullif(?, ''), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
        "nullif(?, ''), ?, ?, ?, nullif(?, ''))",
        device.id, device.name, device.uuid, device.compute_major, device.compute_minor, device.copy_engines,
        device.concurrent_kernels, device.sm_count, device.max_threads_per_sm, device.max_blocks_per_sm,
        device.registers_per_sm, device.shared_bytes_per_sm, device.memory_bytes, device.pci_address,
        device.pcie_generation, device.pcie_width, device.greatest_priority, device.probe);
  }
  for (const GraphNode& node : facts.graph_nodes) {
    database.run("INSERT OR IGNORE INTO graph_nodes VALUES (?, ?, ?, ?)", node.id, node.graph, node.kind,
                 null_if_zero(node.parent));
  }
  for (const GraphEdge& edge : facts.graph_edges) {
    database.run("INSERT INTO graph_edges VALUES (?, ?, ?)", edge.source, edge.target, edge.programmatic);
  }
  for (const GraphUpdate& update : facts.graph_updates)
    database.run("INSERT INTO graph_updates VALUES (?, ?)", update.graph, catalog.time(update.time));
  for (const ThreadName& thread : facts.thread_names) catalog.name_thread(thread.tid, thread.name);
  for (const StreamName& stream : facts.stream_names) {
    database.run("UPDATE streams SET name = ? WHERE id = ?", stream.name,
                 catalog.stream(stream.context, stream.number));
  }
  return database.run("SELECT total_changes()") != changes_before;
}

}  // namespace whywait::injector
