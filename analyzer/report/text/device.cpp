#include <algorithm>
#include <cmath>
#include <utility>

#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/report/phrases.hpp"
#include "analyzer/report/text/text.hpp"

namespace whywait::report {
namespace {

using analysis::DeviceResult;
using analysis::Result;
using analysis::share_of;
using analysis::Transfers;
using model::OpKind;

constexpr int kBarWidth = 24;
constexpr std::size_t kRowsShown = 4;

void write_bar(Page& page, std::string_view label, double share, Ink ink, std::string_view remark) {
  const auto filled = static_cast<int>(std::lround(share * kBarWidth));
  std::string full, empty;
  for (int at = 0; at < kBarWidth; ++at) {
    if (at < filled) full += page.style().unicode ? "█" : "#";
    if (at >= filled) empty += page.style().unicode ? "░" : ".";
  }
  page.raw(format("  {:<11}{}{} {:>5}  {}", label, page.inked(full, ink), page.inked(empty, Ink::Dim),
                  percent_text(share), fit(remark, 35)));
}

void write_occupancy(Page& page, const Result& result, const DeviceResult& device) {
  const auto share = [&](OpKind kind) { return share_of(device.union_ns[kind], result.window_ns); };
  const auto copies = [](const Transfers& transfers) {
    return transfers.count == 0
               ? ""
               : format("{}, {}", count_text(transfers.count, "copy", "copies"), bytes_text(transfers.bytes));
  };
  write_bar(page, "compute", share(OpKind::Compute), Ink::Green, count_text(device.kernels, "kernel"));
  if (device.union_ns[OpKind::Collective] > 0)
    write_bar(page, "collective", share(OpKind::Collective), Ink::Magenta, "");
  write_bar(page, "H2D", share(OpKind::H2D), Ink::Blue, copies(device.h2d));
  write_bar(page, "D2H", share(OpKind::D2H), Ink::Cyan, copies(device.d2h));
  if (device.union_ns[OpKind::Peer] > 0) write_bar(page, "peer", share(OpKind::Peer), Ink::Blue, "");
  if (device.properties.copy_engines == 1)
    write_bar(page, "the engine", device.occupancy_any.value_or(0), Ink::Blue, "one for both directions");
}

void write_transfers(Page& page, std::string_view lead, const Transfers& transfers) {
  if (!transfers.engine_rate) return;
  std::string text = format("{} on the engine", rate_text(*transfers.engine_rate));
  if (transfers.caller_rate < 0.95 * *transfers.engine_rate)
    text += format(", {} as the caller saw it", rate_text(*transfers.caller_rate));
  if (transfers.link_rate)
    text += format(", of {} {}", rate_text(*transfers.link_rate), transfers.link_measured ? "measured" : "nominal");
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
    text +=
        format("{}{} {} {} {}", std::exchange(separator, ", "), transfers.count_by_size[size],
               open_ended ? "over" : "up to", limit >> (limit >= 1 << 20 ? 20 : 10), limit >= 1 << 20 ? "MiB" : "KiB");
  }
  page.paragraph(lead, text);
}

void write_overlaps(Page& page, const DeviceResult& device) {
  page.raw(page.inked(format("  {:<24}{:>9}{:>10}  {}", "overlap", "achieved", "possible", "limited by"), Ink::Dim));
  for (const analysis::Pairing pairing : analysis::kPairings) {
    const analysis::Overlap& overlap = device.overlap[pairing];
    if (!overlap.achieved) continue;
    page.raw(format("  {:<24}{:>9}{:>10}  {}", pairing_title(pairing), percent_text(*overlap.achieved),
                    overlap.possible ? percent_text(*overlap.possible) : "unknown", overlap.limited_by));
  }
}

void write_streams_and_kernels(Page& page, const Result& result, const DeviceResult& device) {
  const auto share = [&](model::Time time) { return percent_text(share_of(time, result.window_ns)); };
  page.raw(
      page.inked(format("  {:<21}{:>6}{:>6}   {:<26}{:>8}{:>7}", "streams", "busy", "held", "kernels", "count", "time"),
                 Ink::Dim));
  for (std::size_t row = 0; row < std::min(kRowsShown, std::max(device.streams.size(), device.top_kernels.size()));
       ++row) {
    std::string line(35, ' ');
    if (row + 1 == kRowsShown && device.streams.size() > kRowsShown) {
      line = fit(format("  and {} more", device.streams.size() - row), 35);
    } else if (row < device.streams.size()) {
      const analysis::StreamSummary& stream = device.streams[row];
      line = format("  {}{:>6}{:>6}", fit(stream.label, 21), share(stream.busy_ns), share(stream.held_ns));
    }
    if (row < device.top_kernels.size()) {
      const analysis::KernelSummary& kernel = device.top_kernels[row];
      line += format("   {}{:>8}{:>7}", fit(kernel.short_name, 26), kernel.count, share(kernel.total_ns));
    }
    page.raw(line);
  }
}

void write_causes(Page& page, std::string_view lead, const analysis::CauseTimes& times, model::Time window,
                  bool with_unknown) {
  std::vector<analysis::Cause> causes(analysis::kAllCauses.begin(), analysis::kAllCauses.end());
  std::stable_sort(causes.begin(), causes.end(),
                   [&](analysis::Cause a, analysis::Cause b) { return times[a] > times[b]; });
  std::string text;
  for (const analysis::Cause cause : causes) {
    const double share = share_of(times[cause], window);
    if (share >= 0.001 || (with_unknown && cause == analysis::Cause::Unknown))
      text += format("{}{} {}", text.empty() ? "" : ", ", cause_key(cause), percent_text(share));
  }
  if (!text.empty()) page.paragraph(lead, text);
}

}  // namespace

void write_device(Page& page, const Result& result, const DeviceResult& device) {
  page.blank();
  page.paragraph("", device_title(device.properties), Ink::Bold);
  write_occupancy(page, result, device);
  write_transfers(page, "  H2D: ", device.h2d);
  write_transfers(page, "  D2H: ", device.d2h);
  page.blank();
  write_overlaps(page, device);
  page.blank();
  write_streams_and_kernels(page, result, device);
}

void write_stalls(Page& page, const Result& result, const DeviceResult& device) {
  page.blank();
  write_causes(page, "  No kernel ran:   ", device.stalls_ns, result.window_ns, true);
  write_causes(page, "  Ready, but held: ", device.held_ns, result.window_ns, false);
  for (std::size_t row = 0; row < std::min<std::size_t>(3, device.worst_stalls.size()); ++row) {
    const analysis::StallGroup& group = device.worst_stalls[row];
    if (group.total_ns < result.steady_ns / 100) break;
    page.paragraph(format("  {:>8} {:<16}", duration_text(group.total_ns), cause_key(group.cause)),
                   format("{} waited for {}", group.waiter.empty() ? "the GPU" : group.waiter, group.waited_for));
  }
}

}  // namespace whywait::report
