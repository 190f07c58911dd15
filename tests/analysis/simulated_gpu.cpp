#include "tests/analysis/simulated_gpu.hpp"

#include <algorithm>
#include <numeric>

namespace whywait::testing {

using model::ApiKind;
using model::OpKind;
using model::StreamKind;

SimulatedGpu::SimulatedGpu(int copy_engines, Index connections) : connections_(connections) {
  process_.identity.path = "simulated";
  process_.tracer_cost.emplace();
  process_.settings["CUDA_DEVICE_MAX_CONNECTIONS"] = std::to_string(connections);
  model::Device device{.name = "simulated GPU", .copy_engines = copy_engines, .sm_count = kSms};
  const double rate = kPinnedRate * 1e9;
  device.measured = {.pinned_h2d = rate,
                     .pinned_d2h = rate,
                     .two_way_h2d = rate,
                     .two_way_d2h = rate,
                     .directions_overlap = copy_engines > 1,
                     .priority_helps = true};
  process_.devices.push_back(device);
  stream(StreamKind::LegacyDefault);
  switch_thread(ThreadId(0));
}

StreamId SimulatedGpu::stream(StreamKind kind, int priority) {
  const auto row = process_.streams.end_id();
  process_.streams.push_back({.id = 10 + row.row(), .kind = kind, .priority = priority});
  stream_end_.push_back(0);
  return row;
}

void SimulatedGpu::switch_thread(ThreadId thread) {
  while (process_.threads.end_id() <= thread)
    process_.threads.push_back({100 + static_cast<std::int64_t>(process_.threads.size())});
  thread_ = thread;
}

Index SimulatedGpu::stack_of(int line) {
  while (process_.sites.size() <= static_cast<std::size_t>(line)) {
    const model::Frame frame{.function = process_.strings.intern("main"),
                             .file = process_.strings.intern("src/app.cu"),
                             .line = static_cast<std::uint32_t>(process_.sites.size())};
    process_.stacks.push_back({frame});
    process_.sites.push_back({.user = frame});
  }
  return line;
}

CallId SimulatedGpu::call(int line, const std::string& api, ApiKind kind, Time length, StreamId stream) {
  const model::StringId name = process_.strings.intern(api);
  auto known =
      std::find_if(process_.apis.begin(), process_.apis.end(), [&](const model::Api& row) { return row.name == name; });
  if (known == process_.apis.end()) known = process_.apis.insert(known, {name, kind});
  const Time start = now_;
  now_ += length;
  recorded_.push_back(0);
  return process_.calls.add({.start = start,
                             .end = now_,
                             .thread = thread_,
                             .api = static_cast<Index>(known - process_.apis.begin()),
                             .stream = stream,
                             .stack = stack_of(line)});
}

Time SimulatedGpu::ready(StreamId stream) const {
  Time moment = stream_end_[stream];
  const StreamKind kind = process_.streams[stream].kind;
  for (const StreamId other : stream_end_.ids()) {
    const bool implicit = (kind == StreamKind::LegacyDefault && process_.streams[other].kind == StreamKind::Blocking) ||
                          (kind == StreamKind::Blocking && other == kDefaultStream);
    if (implicit) moment = std::max(moment, stream_end_[other]);
  }
  return moment;
}

OpId SimulatedGpu::place(model::Operation op, Time length, Time earliest) {
  op.channel = (op.stream.row() % connections_) * 3 + (op.kind == OpKind::H2D ? 1 : op.kind == OpKind::D2H ? 2 : 0);
  op.start = std::max(std::max({now_, ready(op.stream), earliest}) + kDispatch, channel_start_[op.channel] + 1);
  op.end = stream_end_[op.stream] = op.start + length;
  channel_start_[op.channel] = op.start;
  return process_.ops.add(op);
}

OpId SimulatedGpu::kernel(int line, StreamId stream, const std::string& name, Time length, int waves) {
  const model::Launch launch{.grid = {waves == 0 ? 1 : static_cast<std::uint32_t>(waves * kSms * 2), 1, 1},
                             .block = {1024, 1, 1}};
  auto known = std::find(process_.launches.begin(), process_.launches.end(), launch);
  if (known == process_.launches.end()) known = process_.launches.insert(known, launch);
  const int priority = process_.streams[stream].priority.value_or(0);
  const OpId op = place({.name = process_.strings.intern(name),
                         .stream = stream,
                         .call = call(line, "cudaLaunchKernel", ApiKind::Launch, kCall, stream),
                         .launch = static_cast<Index>(known - process_.launches.begin()),
                         .kind = name.starts_with("nccl") ? OpKind::Collective : OpKind::Compute},
                        length, priority < sms_priority_ ? 0 : sms_full_until_);
  if (waves > 0) sms_full_until_ = process_.ops.end[op], sms_priority_ = priority;
  return op;
}

OpId SimulatedGpu::copy(int line, StreamId stream, OpKind kind, std::uint64_t bytes, bool pinned) {
  Time& engine = engine_end_[kind == OpKind::D2H && process_.devices[0].copy_engines != 1 ? 1 : 0];
  const auto length = static_cast<Time>(static_cast<double>(bytes) / (pinned ? kPinnedRate : kPageableRate)) + 2 * kUs;
  const OpId op = place({.bytes = bytes,
                         .stream = stream,
                         .call = call(line, "cudaMemcpyAsync", ApiKind::CopyAsync, kCall, stream),
                         .kind = kind,
                         .memory = pinned ? model::MemoryKind::Pinned : model::MemoryKind::Pageable},
                        length, engine);
  engine = process_.ops.end[op];
  if (!pinned) return_after(engine);
  return op;
}

OpId SimulatedGpu::upload(int line, StreamId stream, std::uint64_t bytes, bool pinned) {
  return copy(line, stream, OpKind::H2D, bytes, pinned);
}

OpId SimulatedGpu::download(int line, StreamId stream, std::uint64_t bytes, bool pinned) {
  return copy(line, stream, OpKind::D2H, bytes, pinned);
}

CallId SimulatedGpu::record(int line, StreamId stream) {
  const CallId row = call(line, "cudaEventRecord", ApiKind::EventRecord, kUs, stream);
  recorded_[row] = stream_end_[stream] = ready(stream);
  return row;
}

void SimulatedGpu::wait(int line, StreamId stream, CallId record) {
  const CallId row = call(line, "cudaStreamWaitEvent", ApiKind::StreamWaitEvent, kUs, stream);
  process_.calls.record[row] = record;
  stream_end_[stream] = std::max(ready(stream), recorded_[record]);
}

void SimulatedGpu::return_after(Time moment) { process_.calls.end.back() = now_ = std::max(now_, moment + kDispatch); }

void SimulatedGpu::sync(int line, StreamId stream) {
  call(line, "cudaStreamSynchronize", ApiKind::StreamSync, kUs, stream);
  return_after(ready(stream));
}

void SimulatedGpu::device_sync(int line) {
  call(line, "cudaDeviceSynchronize", ApiKind::DeviceSync, kUs, kDefaultStream);
  return_after(*std::max_element(stream_end_.begin(), stream_end_.end()));
}

void SimulatedGpu::poll(int line, StreamId stream) {
  for (bool done = false; !done; host(done ? 0 : 30 * kUs)) {
    done = now_ >= ready(stream);
    const CallId row = call(line, "cudaStreamQuery", ApiKind::StreamQuery, kUs, stream);
    if (!done) process_.calls.flags[row] |= model::kNotReady;
  }
}

void SimulatedGpu::free(int line) {
  call(line, "cudaFree", ApiKind::Free, kUs, kDefaultStream);
  return_after(std::max(now_, *std::max_element(stream_end_.begin(), stream_end_.end())) + 20 * kUs);
}

void SimulatedGpu::free(int line, model::BufferId buffer) {
  process_.buffers.rows[buffer].life.end = now_;
  free(line);
  process_.calls.given.back() = add_given(process_.buffers, {at(buffer, model::Access::Writes)});
}

Index add_given(model::Buffers& buffers, const std::vector<model::Use>& uses,
                const std::vector<std::uint32_t>& scalars) {
  buffers.given.push_back({static_cast<Index>(buffers.uses.size()), static_cast<Index>(uses.size()),
                           static_cast<Index>(buffers.hashes.size()), static_cast<Index>(scalars.size())});
  buffers.uses.insert(buffers.uses.end(), uses.begin(), uses.end());
  buffers.hashes.insert(buffers.hashes.end(), scalars.begin(), scalars.end());
  for (const model::Use& use : uses) {
    if (use.buffer != kNone && use.bytes == 0) buffers.rows[use.buffer].given_to_kernel = true;
  }
  return static_cast<Index>(buffers.given.size() - 1);
}

model::BufferId SimulatedGpu::buffer(int line, model::BufferKind kind, std::uint64_t bytes) {
  model::Buffers& buffers = process_.buffers;
  buffers.recorded = true;
  return buffers.rows.add(
      {(buffers.rows.size() + 1) << 32, bytes, {now_, model::kMaxTime}, stack_of(line), kNone, kNone, kind});
}

model::Use SimulatedGpu::at(model::BufferId buffer, model::Access access, std::uint64_t offset,
                            std::uint64_t bytes) const {
  return {.address = process_.buffers.rows[buffer].address + offset,
          .bytes = bytes,
          .buffer = buffer,
          .access = access,
          .exact = bytes > 0};
}

OpId SimulatedGpu::give(OpId op, std::vector<model::Use> uses, const std::vector<std::uint32_t>& scalars) {
  for (std::size_t at = 0; at < uses.size() && is_kernel(process_.ops.kind[op]); ++at) uses[at].parameter = at;
  process_.ops.given[op] = add_given(process_.buffers, uses, scalars);
  return op;
}

OpId SimulatedGpu::copy(int line, StreamId stream, model::BufferId to, model::BufferId from) {
  const model::Buffer &target = process_.buffers.rows[to], &source = process_.buffers.rows[from];
  const bool uploads = host_reaches(source.kind);
  const std::uint64_t bytes = std::min(target.bytes, source.bytes);
  const bool pinned = (uploads ? source : target).kind != model::BufferKind::Pageable;
  return give(copy(line, stream, uploads ? OpKind::H2D : OpKind::D2H, bytes, pinned),
              {at(from, model::Access::Reads, 0, bytes), at(to, model::Access::Writes, 0, bytes)});
}

void SimulatedGpu::range(const std::string& name, Time start) {
  process_.ranges.push_back({start, now_, process_.strings.intern(name), thread_});
}

model::Process SimulatedGpu::finish() {
  Table<OpId, OpId> order(process_.ops.size());
  std::iota(order.begin(), order.end(), OpId(0));
  std::stable_sort(order.begin(), order.end(),
                   [&](OpId a, OpId b) { return process_.ops.start[a] < process_.ops.start[b]; });
  process_.ops.for_each_column([&](auto& column) {
    const auto old = column;
    for (const OpId row : order.ids()) column[row] = old[order[row]];
  });
  std::stable_sort(process_.ranges.begin(), process_.ranges.end(),
                   [](const model::Range& a, const model::Range& b) { return a.start < b.start; });
  return std::move(process_);
}

}  // namespace whywait::testing
