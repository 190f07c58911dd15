// pageable_copy: pin the buffers. The copy gets faster, and an asynchronous call stops blocking.
#include <algorithm>

#include "analyzer/analysis/fixes/editing.hpp"
#include "analyzer/analysis/fixes/needed_waits.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

#include "analyzer/analysis/metrics/transfers.hpp"
#include "analyzer/analysis/statistics.hpp"

namespace whywait::analysis {
namespace {

using model::OpKind;

constexpr std::uint64_t kBytesToShowRate = 4 << 20;
constexpr double kPinnedLatency = 2'500;
constexpr double kPayloadShare = 0.8;  // Of a PCIe link's raw rate.

/// In bytes per nanosecond.
struct PinnedRate {
  double expected = 0, poor = 0, good = 0;
};

PinnedRate pinned_rate(const Graph& graph, Index device, OpKind kind) {
  const auto& ops = graph.ops;
  std::vector<double> seen;
  for (OpId op{0}; op < ops.end_id(); ++op) {
    if (ops.kind[op] != kind || ops.memory[op] != model::MemoryKind::Pinned || ops.bytes[op] < kBytesToShowRate)
      continue;
    if (graph.process.device_of(op) == device)
      seen.push_back(share_of(static_cast<double>(ops.bytes[op]), ops.duration(op)));
  }
  const auto around = [](double rate, double poor, double good) { return PinnedRate{rate, poor * rate, good * rate}; };
  if (const double rate = quantile(std::move(seen), 0.75); rate > 0) return around(rate, 0.85, 1.1);
  const model::Device& properties = graph.process.devices[device];
  if (const auto& measured = properties.measured; measured && measured->pinned_h2d > 0 && measured->pinned_d2h > 0) {
    return around((kind == OpKind::H2D ? measured->pinned_h2d : measured->pinned_d2h) / 1e9, 0.85, 1.05);
  }

  if (const auto link = nominal_link_rate(properties)) return around(kPayloadShare * *link / 1e9, 0.7, 1.12);
  // The link that GPUs of this generation usually have: PCIe 5, 4 or 3, with 16 lanes.
  const int major = properties.compute_major.value_or(0);
  return around(major >= 9 ? 48 : major == 8 ? 24 : 12, 0.5, 1.15);
}

bool worth_pinning(const Graph& graph, const Scene& scene, const std::vector<Index>& next, const SceneOp& op) {
  if (graph.ops.memory[op.op] != model::MemoryKind::Pageable || op.call == kNone ||
      (op.kind != OpKind::H2D && op.kind != OpKind::D2H))
    return false;
  const CallId call = scene.calls[op.call].call;
  if (!editable(graph, call) || (graph.ops.flags[op.op] & model::kFromGraph) != 0) return false;
  if (graph.ops.bytes[op.op] > kSmallCopyBytes) return true;
  // A tiny copy gets no faster. It only stops blocking, which is no use if the program then waits for it.
  const bool then_syncs = next[op.call] != kNone && is_sync(graph.process.api_kind(scene.calls[next[op.call]].call));
  return graph.host.blocks[call] != Blocks::Never && graph.process.api_kind(call) == model::ApiKind::CopyAsync &&
         !then_syncs;
}

/// A program may rely on a download's blocking to get its data. So the download stops blocking only if the thread does
/// no more than `allowed` before it syncs.
void pin(const Graph& graph, const std::vector<std::array<PinnedRate, 2>>& rates, Meanwhile allowed, Scene& scene,
         const Keys& keys) {
  const std::vector<Index> next = next_calls(scene);
  const std::vector<Meanwhile> meanwhile = until_next_sync(graph, scene);
  CallEdits edits(scene);
  std::vector<bool> pinned(scene.calls.size(), false);
  for (SceneOp& op : scene.ops) {
    if (!worth_pinning(graph, scene, next, op)) continue;
    const CallId call = scene.calls[op.call].call;
    if (!keys.contains(site_key(graph.process, call))) continue;
    const PinnedRate& rate = rates[op.device][op.kind == OpKind::D2H ? 1 : 0];
    const auto bytes = static_cast<double>(graph.ops.bytes[op.op]);
    op.work = std::min(op.work, kPinnedLatency + bytes / scene.assumptions.pick(rate.expected, rate.poor, rate.good));
    op.staging = 0;
    op.hold_lag = std::min(op.hold_lag, scene.lags.same_stream);
    op.issue_lag = std::min(op.issue_lag, scene.lags.issue);
    op.pageable = false;
    op.loads_link = bytes > kSmallCopyBytes;
    pinned[op.call] = true;
    edits.cap_cost(op.call, scene.lags.call);
    edits.unblock(op.call);
  }
  edits.finish();
  std::erase_if(scene.ties, [&](const Tie& tie) {
    return tie.kind == TieKind::Turn && is_transfer(scene.ops[tie.to].kind) && !scene.ops[tie.to].pageable;
  });
  for (Index row = 0; row < scene.ops.size(); ++row) {
    const SceneOp& op = scene.ops[row];
    if (op.call == kNone || !pinned[op.call]) continue;
    const bool synchronous = graph.process.api_kind(scene.calls[op.call].call) == model::ApiKind::Copy;
    if (synchronous || (op.kind == OpKind::D2H && meanwhile[op.call] > allowed)) {
      scene.ties.push_back({row, op.call, kNone, static_cast<float>(scene.lags.wake), TieKind::WaitEnd});
    }
  }
}

Advice advise_pinning(const Graph& graph, const std::vector<std::array<PinnedRate, 2>>& rates,
                      std::span<const Part> parts) {
  const model::Process& process = graph.process;
  const SeenWait& worst = parts.front().worst;
  const OpId op = graph.order.op_of(worst.call);
  const auto bytes = static_cast<double>(graph.ops.bytes[op]);
  const PinnedRate& rate = rates[process.device_of(op)][graph.ops.kind[op] == OpKind::D2H ? 1 : 0];
  std::string diagnosis =
      format("{} copies {} {} pageable memory, which the driver stages through a buffer of its own",
             describe_call(process, worst.call), bytes_text(bytes), graph.ops.kind[op] == OpKind::H2D ? "from" : "to");
  if (const double seen = share_of(bytes, as_the_caller_saw(graph, op));
      bytes > kSmallCopyBytes && seen < rate.expected) {
    diagnosis += format(": {}, against about {} pinned", rate_text(1e9 * seen), rate_text(1e9 * rate.expected));
  }
  const bool asynchronous = process.api_kind(worst.call) == model::ApiKind::CopyAsync;
  diagnosis += format(". {} its thread for {}", asynchronous ? "Though asynchronous by name, it held" : "It held",
                      duration_text(worst.when.length()));
  if (worst.waiter != kNone) diagnosis += format(", and {} was issued only then", describe_op(process, worst.waiter));
  return {
      "Pin the host buffers", diagnosis + "." + other_sites(graph, parts),
      snippet(
          graph, worst.call,
          {"cudaMallocHost(&buffer, bytes);  // once; or cudaHostRegister",
           "cuMemHostAlloc(&buffer, bytes, 0);  // once; or cuMemHostRegister",
           "host = host.pin_memory()  # once; or DataLoader(pin_memory=True)\ndevice.copy_(host, non_blocking=True)",
           "host = cupyx.empty_pinned(shape, dtype)  # once"}),
      "The buffers are pinned once and reused, since pinning costs more than a copy. The host leaves each alone until "
      "a sync has followed its copy; add one where it reads a download straight away."};
}

}  // namespace

void propose_pinning(const Evidence& evidence, std::vector<Fix>& fixes) {
  const Graph& graph = evidence.graph;
  PartList parts(graph);
  bool works_meanwhile = false;
  for (const Scene& scene : evidence.scenes) {
    const std::vector<Meanwhile> meanwhile = until_next_sync(graph, scene);
    const std::vector<Index> next = next_calls(scene);
    for (const SceneOp& op : scene.ops) {
      if (!worth_pinning(graph, scene, next, op)) continue;
      const CallId call = scene.calls[op.call].call;
      parts.add(site_key(graph.process, call), scene, blocked_in(graph, call), {call});
      works_meanwhile |= op.kind == OpKind::D2H && meanwhile[op.call] == Meanwhile::Works;
    }
  }
  Fix fix{Cause::PageableCopy, "pin_memory", false, parts.take()};
  if (fix.parts.empty()) return;
  std::vector<std::array<PinnedRate, 2>> rates;
  for (Index device = 0; device < graph.process.devices.size(); ++device) {
    rates.push_back({pinned_rate(graph, device, OpKind::H2D), pinned_rate(graph, device, OpKind::D2H)});
  }
  fix.apply = [&graph, rates](Scene& scene, const Keys& keys) {
    pin(graph, rates, Meanwhile::OnlyIssues, scene, keys);
  };
  fix.advise = [&graph, rates](std::span<const Part> kept) { return advise_pinning(graph, rates, kept); };
  fixes.push_back(fix);
  if (!works_meanwhile) return;
  fix.conditional = true;
  fix.apply = [&graph, rates](Scene& scene, const Keys& keys) { pin(graph, rates, Meanwhile::Works, scene, keys); };
  fix.advise = [&graph, rates](std::span<const Part> kept) {
    Advice advice = advise_pinning(graph, rates, kept);
    advice.headline += ", and let the host work on during the download";
    advice.assumes = "The host work between a download and the next sync does not read what is downloaded.";
    return advice;
  };
  fixes.push_back(std::move(fix));
}

}  // namespace whywait::analysis
