// stream_order: cut an upload, its kernel and its download into chunks, so that one chunk's copies hide another's work.
#include <algorithm>

#include "analyzer/analysis/fixes/copy_rounds.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/program/chunks.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

using model::OpKind;

/// A trace cannot show that elements are independent. A grid of rows and columns, or a chain of kernels that differ,
/// shows that they probably are not.
bool looks_elementwise(const Graph& graph, const Program& program, const Passage& passage) {
  std::set<model::StringId> names;
  const Index first = graph.ops.launch[program.work_of(passage.kernels.front())->op];
  return passage.kernels.size() <= kMostKernelsToSplit && std::ranges::all_of(passage.kernels, [&](StepId id) {
           const OpId op = program.work_of(id)->op;
           if (first == kNone || graph.ops.launch[op] == kNone || !program.steps[id].caller.is_direct()) return false;
           const model::Launch& launch = graph.process.launches[graph.ops.launch[op]];
           const bool in_chain = launch.grid == graph.process.launches[first].grid && launch.shared_bytes == 0 &&
                                 has_thread_per_element(graph, op, passage.largest_copy(program));
           return launch.grid[0] >= kFewestBlocksToSplit && launch.grid[1] == 1 && launch.grid[2] == 1 &&
                  !launch.cooperative && names.insert(graph.ops.name[op]).second &&
                  (passage.kernels.size() == 1 || in_chain);
         });
}

bool is_given(const Graph& graph, const Program& program, const Passage& passage, StepId copy) {
  const model::Use* side = side_of(graph.process, program.work_of(copy)->op, false);
  return side == nullptr || std::ranges::any_of(passage.kernels, [&](StepId kernel) {
           const GpuWork& work = *program.work_of(kernel);
           return work.sight != Sight::Seen ||
                  std::ranges::any_of(uses_of(graph.process, work.op),
                                      [&](const model::Use& use) { return use.buffer == side->buffer; });
         });
}

/// Leaves out the copies that stay whole, and says whether the rest can be split.
bool prepare(const Graph& graph, const Program& program, Passage& passage) {
  const double largest = passage.largest_copy(program);
  if (passage.kernels.empty() || largest < kLeastBytesToSplit || !looks_elementwise(graph, program, passage))
    return false;
  const auto stays_whole = [&](StepId copy) {
    return static_cast<double>(program.work_of(copy)->bytes * kUnsplitRatio) < largest ||
           !is_given(graph, program, passage, copy);
  };
  std::erase_if(passage.uploads, stays_whole);
  std::erase_if(passage.downloads, stays_whole);
  // The uploads are issued later than they were, so none may come from a buffer that is filled again for another.
  std::set<std::uint64_t> sources;
  for (const StepId copy : passage.uploads) {
    const model::Use* source = side_of(graph.process, program.work_of(copy)->op, true);
    if (source != nullptr && !sources.insert(source->address).second) return false;
  }
  const auto movable = [&](StepId copy) {
    return is_bulk_copy(program, copy) && program.steps[copy].caller.is_direct();
  };
  // Input that is summed up leaves no download to go by, and output from nothing no upload.
  return !passage.uploads.empty() && !passage.downloads.empty() && std::ranges::all_of(passage.uploads, movable) &&
         std::ranges::all_of(passage.downloads, movable);
}

/// The busiest stage sets the pace, and the first and last chunks' other stages overlap nothing.
int best_chunks(const Graph& graph, const Program& program, const Passage& passage) {
  const Gpu& gpu = program.gpu_of(*program.work_of(passage.kernels.front()));
  const auto length = [&](int chunks) {
    const auto stage = [&](const std::vector<StepId>& steps) {
      double time = 0;
      for (const StepId id : steps)
        time += chunk_duration(graph, program, *program.work_of(id), chunks, passage.largest_copy(program)) +
                DeviceModel::kBetweenChunks;
      return time;
    };
    const double up = stage(passage.uploads), down = stage(passage.downloads), kernels = stage(passage.kernels);
    const double link =
        gpu.one_engine ? up + down : std::max(up, down) + std::min(up, down) * (1 / gpu.up.two_way_speed.expected - 1);
    const auto calls = static_cast<double>(passage.uploads.size() + passage.kernels.size() + passage.downloads.size());
    return up + kernels + down + (chunks - 1) * std::max({link, kernels, calls * DeviceModel::kAsynchronousCall});
  };
  int chunks = 2;
  while (chunks < (gpu.one_engine ? Connections::kDefault : kMostChunks) &&
         length(2 * chunks) < (1 - kLeastChunkingGain) * length(chunks))
    chunks *= 2;
  return chunks;
}

/// Each thread's runs of uploads, kernels and downloads, where no other stream has work meanwhile.
std::vector<Passage> find_passages(const Graph& graph, const Program& program) {
  std::vector<Passage> passages;
  std::map<ThreadId, std::pair<LocalStreamId, Passage>> open;
  const auto close = [&](Passage& passage) {
    if (prepare(graph, program, passage)) passages.push_back(std::move(passage));
    passage = {};
  };
  std::set<ThreadId> received;  // What a thread uploads just after a message is a halo, which no chunk follows.
  for (const StepId id : program.in_order()) {
    const Step& step = program.steps[id];
    if (step.kind == StepKind::Message) received.insert(step.thread);
    auto& [stream, passage] = open[step.thread];
    const GpuWork* work = program.work_of(id);
    const bool computing = !passage.kernels.empty();
    if (work == nullptr) {
      if (step.kind == StepKind::Message || step.kind == StepKind::Wait || step.kind == StepKind::Free) close(passage);
      continue;
    }
    const bool plain = step.kind == StepKind::Issue && step.graph == InGraph::No && !step.moved && step.call != kNone;
    const bool fits = work->kind == OpKind::D2H       ? computing
                      : work->kind == OpKind::Compute ? passage.downloads.empty()
                                                      : !computing && work->kind != OpKind::Collective;
    if (!plain || !fits || step.stream != stream) close(passage);
    stream = step.stream;
    if (work->kind != OpKind::H2D) received.erase(step.thread);
    if (plain && work->kind == OpKind::H2D && !received.contains(step.thread)) passage.uploads.push_back(id);
    if (plain && work->kind == OpKind::Compute) passage.kernels.push_back(id);
    if (plain && work->kind == OpKind::D2H && !passage.kernels.empty()) passage.downloads.push_back(id);
  }
  for (auto& [thread, last] : open) close(last.second);
  return passages;
}

/// A line whose launches already go round streams is a chunk itself.
std::set<SiteKey> sites_on_several_streams(const Program& program) {
  std::map<SiteKey, LocalStreamId> streams;
  std::set<SiteKey> several;
  for (const Step& step : program.steps) {
    if (step.kind == StepKind::Issue && streams.try_emplace(step.site, step.stream).first->second != step.stream)
      several.insert(step.site);
  }
  return several;
}

void split(Proposal& out, bool chains, std::map<SiteKey, int>& chosen) {
  const Program& program = out.program;
  const std::vector<Passage> passages = find_passages(out.graph, program);
  const std::set<SiteKey> spread = passages.empty() ? std::set<SiteKey>() : sites_on_several_streams(program);
  for (const Passage& passage : passages) {
    const SiteKey site = program.steps[passage.kernels.back()].site;
    if (spread.contains(site) || (passage.kernels.size() > 1) != chains) continue;
    // The user writes one number, whatever the iteration and the outlook.
    if (!chosen.contains(site)) chosen[site] = best_chunks(out.graph, program, passage);
    const OpId upload = program.work_of(passage.uploads.back())->op,
               kernel = program.work_of(passage.kernels.front())->op;
    const SeenWait seen{{out.graph.ops.start[program.work_of(passage.uploads.front())->op], out.graph.ops.end[upload]},
                        kernel,
                        upload,
                        out.graph.ops.call[upload]};
    out.add(site, passage.stages(), seen, [&](Edit& edit) { edit.split(passage, chosen[site]); });
  }
}

Advice advise_chunks(const Graph& graph, int chunks, std::span<const Part> parts) {
  const SeenWait& worst = parts.front().worst;
  const bool one_engine = graph.hardware.gpu(graph.process.device_of(worst.waiter)).one_engine;
  return {format("Split the upload, kernel and download into {} chunks", chunks),
          format("{} waits {} for all of its input, up to the {}, and the download waits for all of its output. In "
                 "chunks over several streams, {}. More than {} gain little with this link.{}",
                 describe_op(graph.process, worst.waiter), duration_text(worst.when.length()),
                 describe_op(graph.process, worst.blocker),
                 one_engine ? "the kernel runs while the one copy engine works" : "the three run at once", chunks,
                 other_sites(graph, parts))};
}

Fix splitting(const Graph& graph, bool chains) {
  const auto chosen = std::make_shared<std::map<SiteKey, int>>();
  return {.cause = Cause::StreamOrder,
          .kind = "split_into_chunks",
          .edit = [=](Proposal& out) { split(out, chains, *chosen); },
          .advise = [=, &graph](auto parts) { return advise_chunks(graph, chosen->at(parts.front().key), parts); },
          .second_to = chains ? "pipeline_iterations" : ""};
}

}  // namespace

void propose_chunks(const Evidence& evidence, std::vector<Fix>& fixes) {
  fixes.push_back(splitting(evidence.graph, false));
}

/// Work is often cut into several kernels just because one needs all of another's result, so a pipeline comes first.
void propose_chunks_of_chains(const Evidence& evidence, std::vector<Fix>& fixes) {
  fixes.push_back(splitting(evidence.graph, true));
}

}  // namespace whywait::analysis
