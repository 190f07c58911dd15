#include "analyzer/analysis/metrics/occupancy.hpp"

#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/statistics.hpp"

namespace whywait::analysis {
namespace {

using model::OpKind;

constexpr std::size_t kTopKernels = 10;

/// When the device ran what, within the window. Compute kernels are too many to keep, and are measured against these.
struct Background {
  EnumArray<OpKind, IntervalSet, model::kOpKinds> by_kind;
  IntervalSet copies;  // Those that cross a link.
};

Background find_background(const Graph& graph, const IntervalSet& window, Index device) {
  const auto& ops = graph.ops;
  Background found;
  auto& by_kind = found.by_kind;
  for (const OpId op : ops.ids()) {
    if (ops.kind[op] != OpKind::Compute && graph.process.device_of(op) == device)
      by_kind[ops.kind[op]].append({ops.start[op], ops.end[op]});
  }
  for (IntervalSet& set : by_kind.values) {
    if (window.within(set.hull()) < set.hull().length()) set = intersect(set, window);
  }
  found.copies = unite(unite(by_kind[OpKind::H2D], by_kind[OpKind::D2H]), by_kind[OpKind::Peer]);
  return found;
}

struct DeviceActivity {
  Coverage any, compute, two_kernels;
  Coverage compute_in_copies, compute_in_collectives;
  Table<StreamId, Coverage> by_stream;
  Table<StreamId, std::uint64_t> stream_ops;
  std::vector<KernelSummary> by_name;
  double kernel_time = 0;
  double roomy_time = 0;    // In which a kernel leaves room on the SMs for another.
  double unknown_time = 0;  // Of kernels whose geometry is not known.
};

DeviceActivity gather(const Graph& graph, const IntervalSet& window, const Background& background, Index device,
                      Figures& figures) {
  const auto& ops = graph.ops;
  DeviceActivity seen{.any = Coverage(window),
                      .compute = Coverage(window),
                      .two_kernels = Coverage(window),
                      .compute_in_copies = Coverage(background.copies),
                      .compute_in_collectives = Coverage(background.by_kind[OpKind::Collective]),
                      .by_stream = Table<StreamId, Coverage>(graph.process.streams.size(), Coverage(window)),
                      .stream_ops = Table<StreamId, std::uint64_t>(graph.process.streams.size()),
                      .by_name = std::vector<KernelSummary>(graph.process.strings.size())};
  Time kernels_reach = -model::kMaxTime;
  Interval span{model::kMaxTime, -model::kMaxTime};
  SetCursor cursor(window);
  for (const OpId op : ops.ids()) {
    if (graph.process.device_of(op) != device) continue;
    const Interval when{ops.start[op], ops.end[op]};
    const Time inside = cursor.within(when);
    if (inside == 0 && !in_window(graph, window, op)) continue;
    const OpKind kind = ops.kind[op];
    ++(is_kernel(kind) ? figures.kernels : is_copy(kind) ? figures.copies : figures.memsets);
    span = {std::min(span.start, when.start), std::max(span.end, when.end)};
    seen.any.append(when);
    seen.by_stream[ops.stream[op]].append(when);
    ++seen.stream_ops[ops.stream[op]];
    if (!is_kernel(kind)) continue;
    if (ops.launch[op] != kNone) figures.threads += count_threads(graph.process.launches[ops.launch[op]]);
    KernelSummary& kernel = seen.by_name[ops.name[op]];
    ++kernel.count;
    kernel.total_ns = std::min(kernel.total_ns + inside, model::kMaxTime);
    if (kind != OpKind::Compute) continue;
    seen.compute.append(when);
    seen.compute_in_copies.append(when);
    seen.compute_in_collectives.append(when);
    seen.two_kernels.append({when.start, std::min(when.end, kernels_reach)});
    kernels_reach = std::max(kernels_reach, when.end);
    const Shape shape = graph.hardware.shape_of(op);
    const auto time = static_cast<double>(inside);
    seen.kernel_time += time;
    if (!shape.known) seen.unknown_time += time;
    if (!DeviceModel::sms_full(shape.last_slots)) seen.roomy_time += time / shape.waves;
  }
  const Interval hull = window.hull();
  figures.span_ns = std::max<Time>(0, std::min(span.end, hull.end) - std::max(span.start, hull.start));
  return seen;
}

Overlap overlap(Time ns, double hidden, double whole, double most, const char* limit) {
  Overlap result{.ns = ns, .achieved = ratio(hidden, whole)};
  if (!result.achieved) return result;
  result.possible = std::clamp(most / whole, *result.achieved, 1.0);
  if (*result.possible < 0.995) result.limited_by = limit;
  return result;
}

Overlap behind_compute(const IntervalSet& work, Time compute, Time both, bool able, const char* limit) {
  return overlap(both, both, work.length(), able ? compute : 0, able ? limit : "no copy engine");
}

Overlap between_directions(const Background& seen, const model::Device& device, const Gpu& gpu) {
  const IntervalSet &up = seen.by_kind[OpKind::H2D], &down = seen.by_kind[OpKind::D2H];
  const Time both = common_length(up, down);
  const double whole = 1.0 * up.length() + down.length(), shorter = std::min(up.length(), down.length());
  if (device.copy_engines.value_or(2) < 2) return overlap(both, 2.0 * both, whole, 0, "one copy engine");
  if (gpu.one_engine) return overlap(both, 2.0 * both, whole, 0, "the directions take turns");
  return overlap(both, 2.0 * both, whole, 2 * shorter,
                 up.length() < down.length() ? "less upload than download" : "less download than upload");
}

Overlap between_kernels(const DeviceActivity& seen, const model::Device& device) {
  const Time both = seen.two_kernels.length();
  const double whole = seen.compute.length();
  if (!device.concurrent_kernels.value_or(true)) return overlap(both, both, whole, 0, "no concurrent kernels");
  // Kernels with room pair up, which also shortens the time in which any kernel runs.
  const double paired = seen.roomy_time / 2;
  Overlap result =
      overlap(both, both, whole, whole * share_of(paired, seen.kernel_time - paired), "kernels fill the SMs");
  if (seen.unknown_time > seen.kernel_time / 2) result = {.ns = both, .achieved = result.achieved};
  return result;
}

void list_streams(const Graph& graph, const DeviceActivity& seen, Figures& figures) {
  for (const StreamId stream : seen.by_stream.ids()) {
    if (seen.stream_ops[stream] == 0) continue;
    figures.streams.push_back({.stream = stream,
                               .id = graph.process.streams[stream].id,
                               .label = stream_label(graph.process, stream),
                               .priority = graph.process.streams[stream].priority,
                               .operations = seen.stream_ops[stream],
                               .busy_ns = seen.by_stream[stream].length()});
  }
  std::sort(figures.streams.begin(), figures.streams.end(), [](const StreamSummary& a, const StreamSummary& b) {
    return std::pair(-a.busy_ns, a.id) < std::pair(-b.busy_ns, b.id);
  });
}

void list_kernels(const Graph& graph, DeviceActivity& seen, Figures& figures) {
  for (model::StringId name = 0; name < seen.by_name.size(); ++name) {
    if (seen.by_name[name].count == 0) continue;
    figures.top_kernels.push_back(std::move(seen.by_name[name]));
    figures.top_kernels.back().name = graph.process.strings[name];
  }
  std::sort(figures.top_kernels.begin(), figures.top_kernels.end(), [](const KernelSummary& a, const KernelSummary& b) {
    return a.total_ns != b.total_ns ? a.total_ns > b.total_ns : a.name < b.name;
  });
  figures.top_kernels.resize(std::min(figures.top_kernels.size(), kTopKernels));
  for (KernelSummary& kernel : figures.top_kernels) kernel.short_name = short_kernel_name(kernel.name);
}

}  // namespace

void measure_occupancy(const Graph& graph, const IntervalSet& window, Index device, Figures& figures) {
  const model::Device& properties = graph.process.devices[device];
  const Background background = find_background(graph, window, device);
  DeviceActivity seen = gather(graph, window, background, device, figures);
  figures.busy_ns = seen.any.length();
  for (std::size_t kind = 0; kind < model::kOpKinds; ++kind)
    figures.union_ns.values[kind] = background.by_kind.values[kind].length();
  const Time compute = figures.union_ns[OpKind::Compute] = seen.compute.length();

  const IntervalSet& copies = background.copies;
  figures.occupancy_h2d = ratio(figures.union_ns[OpKind::H2D], window.length());
  figures.occupancy_d2h = ratio(figures.union_ns[OpKind::D2H], window.length());
  figures.occupancy_any = ratio(copies.length(), window.length());
  figures.overlap[Pairing::CopyCompute] = behind_compute(copies, compute, seen.compute_in_copies.length(),
                                                         properties.copy_engines != 0, "less compute than copying");
  figures.overlap[Pairing::CollectiveCompute] =
      behind_compute(background.by_kind[OpKind::Collective], compute, seen.compute_in_collectives.length(), true,
                     "less compute than collectives");
  figures.overlap[Pairing::H2dD2h] = between_directions(background, properties, graph.hardware.gpu(device));
  figures.overlap[Pairing::ComputeCompute] = between_kernels(seen, properties);
  list_streams(graph, seen, figures);
  list_kernels(graph, seen, figures);
}

}  // namespace whywait::analysis
