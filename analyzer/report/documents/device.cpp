#include <algorithm>
#include <utility>

#include "analyzer/model/text.hpp"
#include "analyzer/report/documents/documents.hpp"
#include "analyzer/report/job_phrases.hpp"
#include "analyzer/report/phrases.hpp"
#include "analyzer/report/timeline/labels.hpp"

namespace whywait::report {
namespace {

using analysis::Cause;
using analysis::DeviceResult;
using analysis::Figures;
using analysis::Result;
using analysis::share_of;
using analysis::Transfers;
using model::OpKind;

constexpr std::size_t kRowsShown = 4, kWaitsShown = 3;
constexpr double kLeastStallShown = 0.001;

Bars occupancy_bars(const Result& result, const DeviceResult& device) {
  const Figures& figures = device.steady;
  Bars bars{"Occupancy", "the share of the time in which these run"};
  const auto add = [&](OpKind kind, std::string note) {
    const double share = busy_share(result, device, kind);
    bars.rows.push_back({std::string(work_title(kind)), share, percent_text(share), look_key(static_cast<Look>(kind)),
                         std::move(note)});
  };
  const auto copies = [](const Transfers& transfers) {
    return transfers.count == 0
               ? ""
               : format("{}, {}", count_text(transfers.count, "copy", "copies"), bytes_text(transfers.bytes));
  };
  add(OpKind::Compute, count_text(figures.kernels, "kernel"));
  add(OpKind::H2D, copies(figures.h2d));
  add(OpKind::D2H, copies(figures.d2h));
  for (const OpKind kind : {OpKind::Collective, OpKind::Peer, OpKind::D2D, OpKind::Memset}) {
    if (busy_share(result, device, kind) >= kLeastStallShown) add(kind, "");
  }
  if (const double any = figures.occupancy_any.value_or(0); device.properties.copy_engines == 1)
    bars.rows.push_back({"the copy engine", any, percent_text(any), "h2d", "one for both directions"});
  return bars;
}

void write_transfers(Document& document, std::string_view label, const Transfers& transfers) {
  if (!transfers.engine_rate) return;
  std::string text = format("{} while copying", rate_text(*transfers.engine_rate));
  if (transfers.caller_rate < 0.95 * *transfers.engine_rate)
    text += format(", {} with the time spent in the call", rate_text(*transfers.caller_rate));
  if (transfers.link_rate)
    text += format(" (the link {} {})", transfers.link_measured ? "was measured at" : "is rated at",
                   rate_text(*transfers.link_rate));
  static constexpr std::array kMemory{"of unknown memory", "pageable", "pinned", "managed", "device"};
  const char* separator = "; ";
  for (std::size_t kind = 0; kind < kMemory.size(); ++kind) {
    const double share = share_of(transfers.bytes_by_memory.values[kind], transfers.bytes);
    if (share > 0)
      text += format("{}{}{}", std::exchange(separator, ", "), share < 1 ? percent_text(share) + " " : "all ",
                     kMemory[kind]);
  }
  separator = "; ";
  for (std::size_t size = 0; size < transfers.count_by_size.size(); ++size) {
    const bool open_ended = size == analysis::kSizeClasses.size();
    const std::uint64_t limit = analysis::kSizeClasses[size - (open_ended ? 1 : 0)];
    if (transfers.count_by_size[size] == 0) continue;
    text += format("{}{} {} {} {}", std::exchange(separator, ", "),
                   count_text(transfers.count_by_size[size], "copy", "copies"), open_ended ? "over" : "up to",
                   limit >> (limit >= 1 << 20 ? 20 : 10), limit >= 1 << 20 ? "MiB" : "KiB");
  }
  document.item(label, text, Ink::Plain);
}

Table overlap_table(const Figures& figures) {
  Table table{{{"time that overlaps", false}, {"achieved"}, {"possible"}, {"limited by", false}}};
  for (const analysis::Pairing pairing : analysis::kPairings) {
    const analysis::Overlap& overlap = figures.overlap[pairing];
    if (!overlap.achieved) continue;
    table.rows.push_back({std::string(pairing_title(pairing)),
                          {percent_text(*overlap.achieved), *overlap.achieved, "good"},
                          overlap.possible ? percent_text(*overlap.possible) : "unknown",
                          overlap.limited_by});
  }
  return table;
}

Table stream_table(const Result& result, const Figures& figures) {
  const auto share = [&](model::Time time) { return percent_text(share_of(time, result.steady_ns)); };
  Table table{
      {{figures.streams.size() > kRowsShown ? format("busiest of {} streams", figures.streams.size()) : "stream",
        false},
       {"busy"},
       {"ready, but held"}}};
  for (std::size_t row = 0; row < std::min(kRowsShown, figures.streams.size()); ++row) {
    const analysis::StreamSummary& stream = figures.streams[row];
    table.rows.push_back({stream.label, share(stream.busy_ns), share(stream.held_ns)});
  }
  return table;
}

Table kernel_table(const Result& result, const Figures& figures) {
  Table table{{{"longest kernels", false}, {"count"}, {"time, summed"}}};
  for (std::size_t row = 0; row < std::min(kRowsShown, figures.top_kernels.size()); ++row) {
    const analysis::KernelSummary& kernel = figures.top_kernels[row];
    table.rows.push_back(
        {kernel.short_name, number_text(kernel.count), percent_text(share_of(kernel.total_ns, result.steady_ns))});
  }
  return table;
}

Bars cause_bars(Bars bars, const analysis::CauseTimes& times, const Result& result, bool with_unknown) {
  auto causes = analysis::kAllCauses;
  std::stable_sort(causes.begin(), causes.end(), [&](Cause a, Cause b) { return times[a] > times[b]; });
  for (const Cause cause : causes) {
    const double share = share_of(times[cause], result.steady_ns);
    if (share >= kLeastStallShown || (with_unknown && cause == Cause::Unknown))
      bars.rows.push_back({std::string(cause_key(cause)), share, percent_text(share), cause_key(cause),
                           std::string(cause_meaning(cause))});
  }
  return bars;
}

void write_longest_waits(Document& document, const Result& result, const DeviceResult& device) {
  document.gap();
  for (std::size_t row = 0; row < std::min(kWaitsShown, device.worst_stalls.size()); ++row) {
    const analysis::StallGroup& group = device.worst_stalls[row];
    if (group.total_ns < result.steady_ns / 100) break;
    document.item(format("{} in all:", duration_text(group.total_ns)),
                  format("{} waited for {} [{}]", group.waiter.empty() ? "the GPU" : group.waiter, group.waited_for,
                         cause_key(group.cause)),
                  Ink::Plain);
  }
}

}  // namespace

void write_device(Document& document, const Result& result, const DeviceResult& device) {
  const Figures& figures = device.steady;
  document.section(format("gpu-{}", device.properties.id), device_title(device.properties), "");
  document.bars(occupancy_bars(result, device));
  write_transfers(document, "Uploads:", figures.h2d);
  write_transfers(document, "Downloads:", figures.d2h);
  for (const Table& table : {overlap_table(figures), stream_table(result, figures), kernel_table(result, figures)}) {
    document.gap();
    if (!table.rows.empty()) document.table(table);
  }
  document.bars(cause_bars({"No kernel ran", "the share of the time, by what the next one waited for"},
                           figures.stalls_ns, result, true));
  const Bars held = cause_bars({"Ready, but held", "the share of the time, whether or not other kernels ran"},
                               figures.held_ns, result, false);
  if (!held.rows.empty()) document.bars(held);
  write_longest_waits(document, result, device);
}

}  // namespace whywait::report
