#include "analyzer/model/text.hpp"
#include "probe/result.hpp"

namespace whywait::probe {
namespace {

std::string link_text(const Abilities& found) {
  const auto row = [](const char* label, double up, double down) {
    return format("  {:<28}{:>12}{:>12}\n", label, rate_text(up), rate_text(down));
  };
  return format("{:<30}{:>12}{:>12}\n", "How fast are copies?", "upload", "download") +
         row("pinned memory", found.pinned_h2d, found.pinned_d2h) +
         row("pinned, both ways at once", found.two_way_h2d, found.two_way_d2h) +
         row("pageable memory", found.pageable_h2d, found.pageable_d2h) +
         format(
             "  A tiny copy and its sync take {}. Copies are worth overlapping from\n"
             "  about {}; batch smaller ones, which are mostly latency.\n",
             duration_text(found.copy_latency_ns), bytes_text(found.worth_overlapping_bytes));
}

std::string streams_text(int streams) {
  if (streams == 1) return "All streams share one queue: blocked work holds up what was issued later.";
  if (streams == kStreams) return format("At least {} streams run independently.", streams);
  return format("{} streams run independently. With more, two of them share a queue.", streams);
}

std::string rules_text(const Abilities& found) {
  return format("By what rules, with CUDA_DEVICE_MAX_CONNECTIONS at {}?\n  {}\n  {}\n  {}\n  {}\n",
                found.max_connections,
                found.directions_overlap ? "An upload and a download overlap." : "An upload and a download take turns.",
                found.copies_in_issue_order ? "Copies from different streams run in issue order, ready or not."
                                            : "Copies from different streams run when they are ready.",
                streams_text(found.independent_streams),
                found.priority_helps ? "Priority helps: an urgent kernel gets past one that fills the GPU."
                                     : "Priority does not get an urgent kernel past one that fills the GPU.");
}

std::string cost_text(const model::TracerCost& cost) {
  const auto row = [](const char* label, model::Time host, std::optional<model::Time> device = {}) {
    return format("  {:<28}{:>12}", label, duration_text(host)) +
           (device ? format("{:>12}\n", duration_text(*device)) : "\n");
  };
  return format("{:<30}{:>12}{:>12}\n", "What does tracing add?", "host", "GPU") +
         row("per kernel", cost.launch_ns, cost.device_kernel_ns) +
         row("per upload", cost.copy_ns, cost.device_copy_ns) +
         row("per download", cost.download_ns.value_or(cost.copy_ns), cost.device_download_ns) +
         row("per graph node", cost.graph_launch_node_ns, cost.device_graph_node_ns) +
         row("per event record or wait", cost.event_ns) + row("per sync", cost.sync_ns);
}

}  // namespace

std::string to_text(const Result& result) {
  std::string text = format("{}  {}\n", printable(result.name), result.uuid);
  if (result.abilities) text += "\n" + link_text(*result.abilities) + "\n" + rules_text(*result.abilities);
  if (result.tracer_cost) text += "\n" + cost_text(*result.tracer_cost);
  return text;
}

}  // namespace whywait::probe
