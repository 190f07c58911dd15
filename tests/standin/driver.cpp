#include <dlfcn.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <mutex>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "tests/standin/core.hpp"
#include "tests/standin/graph.hpp"

namespace standin {
namespace {

constexpr std::uint32_t kNullStream = 7;

std::atomic<std::uint32_t> next_correlation{1};
std::atomic<std::uint32_t> next_stream{13};
std::atomic<bool> a_kernel_hangs{false}, started{false}, counts_cycles{false};

constexpr CUpti_ActivityContext kContext{
    .kind = CUPTI_ACTIVITY_KIND_CONTEXT, .contextId = 1, .nullStreamId = kNullStream};

struct Streams {
  std::mutex mutex;
  std::vector<CUpti_ActivityStream> records;
};
Streams& streams = *new Streams;

struct Held {
  std::mutex mutex;
  std::vector<CUpti_ActivityUnifiedMemoryCounter2> migrations;
};
Held& held = *new Held;

std::uint64_t timestamp() {
  static const clockid_t clock = std::getenv("STANDIN_WSL") == nullptr ? CLOCK_REALTIME : CLOCK_MONOTONIC_RAW;
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * std::uint64_t{1'000'000'000} + time.tv_nsec;
}

/// As with CUPTI 13.0, a thread whose callback goes off inside a call never leaves that call.
thread_local std::uint32_t stuck_correlation = 0;

std::uint32_t new_correlation() { return stuck_correlation != 0 ? stuck_correlation : next_correlation++; }

/// The callbacks around one call, for as long as this lives.
class Call {
 public:
  explicit Call(CallbackId callback, const void* parameters = nullptr, std::uint32_t correlation = new_correlation())
      : callback_(callback),
        data_{.callbackSite = CUPTI_API_ENTER,
              .functionParams = parameters,
              .functionReturnValue = &result_,
              .contextUid = 1,
              .correlationId = correlation} {
    entered_ = call_back(callback_, &data_);
  }
  ~Call() {
    data_.callbackSite = CUPTI_API_EXIT;
    if (!call_back(callback_, &data_) && entered_) stuck_correlation = data_.correlationId;
  }
  std::uint32_t correlation() const { return data_.correlationId; }
  void set_result(int result) { result_ = result; }

 private:
  CallbackId callback_;
  int result_ = 0;
  bool entered_ = false;
  CUpti_CallbackData data_;
};

void notify(CUpti_CallbackIdResource id, CUpti_GraphData graph = {}) {
  const CUpti_ResourceData data{.resourceDescriptor = &graph};
  call_back({CUPTI_CB_DOMAIN_RESOURCE, id}, &data);
}

template <typename Handle>
Handle handle(std::uintptr_t number) {
  return reinterpret_cast<Handle>(number);
}

const char* lasting_name(const char* name) {
  static std::mutex mutex;
  static auto& names = *new std::set<std::string>;
  const std::lock_guard lock(mutex);
  return names.insert(name).first->c_str();
}

void run_kernel(const char* name, std::uintptr_t stream, std::uint32_t correlation, std::uint64_t node = 0) {
  const Fault now = fault;
  if (now == Fault::Drop) return count_dropped_record();
  if (now == Fault::Silent) return;
  if (now == Fault::Hang) a_kernel_hangs = true;
  const std::uint64_t start = now == Fault::Untimed || now == Fault::Hang ? 0 : timestamp();
  const CUpti_ActivityKernel9 kernel{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                     .registersPerThread = 32,
                                     .start = start,
                                     .end = start == 0 ? 0 : start + 1500,
                                     .contextId = 1,
                                     .streamId = stream == 0 ? kNullStream : static_cast<std::uint32_t>(stream),
                                     .gridX = 4,
                                     .gridY = 2,
                                     .gridZ = 1,
                                     .blockX = 128,
                                     .blockY = 1,
                                     .blockZ = 1,
                                     .correlationId = correlation,
                                     .name = name,
                                     .graphNodeId = node,
                                     .channelID = 3,
                                     .channelType = CUPTI_CHANNEL_TYPE_COMPUTE};
  emit(&kernel, sizeof kernel, now == Fault::Hang);
}

template <typename Work>
void launch_call(const char* name, std::uintptr_t stream, Work work) {
  static const CallbackId runtime = callback_named("cudaLaunchKernel_v7000");
  static const CallbackId driver = callback_named("cuLaunchKernel");
  const cuLaunchKernel_params parameters{.f = handle<CUfunction>(reinterpret_cast<std::uintptr_t>(name)),
                                         .hStream = handle<CUstream>(stream)};
  const Call outer(runtime);
  const Call inner(driver, &parameters, outer.correlation());
  work(outer.correlation());
}

}  // namespace
}  // namespace standin

using namespace standin;

void standin_init() {
  if (const char* first = std::getenv("STANDIN_FIRST_CORRELATION")) next_correlation = std::strtoul(first, nullptr, 10);
  const char* injection = std::getenv("CUDA_INJECTION64_PATH");
  if (void* library = injection == nullptr ? nullptr : dlopen(injection, RTLD_NOW)) {
    reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
  }
  started = true;
  if (std::getenv("STANDIN_NO_CONTEXT") != nullptr) return;
  notify(CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
  emit(&kContext, sizeof kContext);
}

STANDIN_API CUresult cuDeviceGetCount(int* count) {
  *count = 1;
  return started ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

STANDIN_API CUptiResult cuptiActivityEnableAndDump(CUpti_ActivityKind kind) {
  const CUptiResult result = cuptiActivityEnable(kind);
  if (kind == CUPTI_ACTIVITY_KIND_CONTEXT) emit(&kContext, sizeof kContext);
  const std::lock_guard lock(streams.mutex);
  for (const CUpti_ActivityStream& stream : streams.records) {
    if (kind == CUPTI_ACTIVITY_KIND_STREAM) emit(&stream, sizeof stream);
  }
  return result;
}

void standin_count_cycles() { counts_cycles = true; }

STANDIN_API CUptiResult cuptiGetTimestamp(std::uint64_t* stamp) {
  *stamp = counts_cycles ? timestamp() / 3 : timestamp();
  return CUPTI_SUCCESS;
}

void standin_fault(Fault new_fault) { fault = new_fault; }

std::uintptr_t standin_create_stream(int priority) {
  const Call call(callback_named("cuStreamCreateWithPriority"));
  const CUpti_ActivityStream stream{CUPTI_ACTIVITY_KIND_STREAM,
                                    1,
                                    next_stream++,
                                    static_cast<std::uint32_t>(priority),
                                    CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING,
                                    call.correlation()};
  emit(&stream, sizeof stream);
  const std::lock_guard lock(streams.mutex);
  streams.records.push_back(stream);
  return stream.streamId;
}

void standin_launch(const char* kernel, std::uintptr_t stream, std::uint64_t count) {
  const char* name = lasting_name(kernel);
  while (count-- > 0)
    launch_call(name, stream, [&](std::uint32_t correlation) { run_kernel(name, stream, correlation); });
}

void standin_launch_slow(std::uint64_t milliseconds) {
  const std::uint64_t start = timestamp();
  fault = Fault::Hang;
  standin_launch("slow", 0, 1);
  fault = Fault::None;
  std::thread([=] {
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
    finish_kernels(start, start + milliseconds * 1'000'000);
    a_kernel_hangs = false;
  }).detach();
}

void standin_launch_programmatic(std::uintptr_t stream) {
  CUlaunchAttribute attribute{.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
  attribute.value.programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig config{.hStream = handle<CUstream>(stream), .attrs = &attribute, .numAttrs = 1};
  const cuLaunchKernelEx_params parameters{.config = &config};
  const Call call(callback_named("cuLaunchKernelEx"), &parameters);
  run_kernel("dependent", stream, call.correlation());
}

void standin_peer_copy(std::uint64_t bytes) {
  const Call call(callback_named("cudaMemcpyPeerAsync_v4000"));
  const CUpti_ActivityMemcpyPtoP4 copy{.kind = CUPTI_ACTIVITY_KIND_MEMCPY2,
                                       .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP,
                                       .bytes = bytes,
                                       .start = timestamp(),
                                       .end = timestamp() + 900,
                                       .contextId = 1,
                                       .streamId = kNullStream,
                                       .dstDeviceId = 1,
                                       .correlationId = call.correlation()};
  emit(&copy, sizeof copy);
}

void standin_sync() {
  const Call outer(callback_named("cudaDeviceSynchronize_v3020"));
  const Call inner(callback_named("cuCtxSynchronize"), nullptr, outer.correlation());
  while (a_kernel_hangs) usleep(10'000);
}

void standin_call(const char* name) {
  const std::uint64_t zeros[8]{};
  const Call call(callback_named(name), zeros);
}

std::uint32_t standin_take_correlation() { return new_correlation(); }

void standin_call_late(const char* name, std::uint32_t correlation) {
  const std::uint64_t zeros[8]{};
  const Call call(callback_named(name), zeros, correlation);
}

void standin_fail_call(const char* name, int error) {
  const std::uint64_t zeros[8]{};
  Call(callback_named(name), zeros).set_result(error);
}

void standin_call_with(const char* name, const std::uint64_t* parameters) {
  const Call call(callback_named(name), parameters);
}

void standin_copy(const char* name, const std::uint64_t* parameters, CopyFate fate) {
  if (fate == CopyFate::Captured) standin_call("cuStreamBeginCapture_v2");
  {
    const Call outer(callback_named("cudaMemcpyAsync_v3020"));
    for (int left = fate == CopyFate::RunsTwice ? 2 : 1; left > 0; --left) {
      Call inner(callback_named(name), parameters, outer.correlation());
      if (fate == CopyFate::Refused) inner.set_result(CUDA_ERROR_INVALID_VALUE);
      if (fate == CopyFate::Captured) notify(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED);
    }
  }
  if (fate == CopyFate::Captured) standin_call("cuStreamEndCapture");
}

void standin_migrate(unsigned counter, std::uint64_t address, unsigned flags) {
  const CUpti_ActivityUnifiedMemoryCounter2 migration{
      .kind = CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER,
      .counterKind = static_cast<CUpti_ActivityUnifiedMemoryCounterKind>(counter),
      .value = 4096,
      .start = timestamp(),
      .end = timestamp() + 900,
      .address = address,
      .flags = flags};
  const std::lock_guard lock(held.mutex);
  held.migrations.push_back(migration);
}

// As with CUPTI 13.0, what is still held when the kind is disabled comes no more.
void standin::emit_held_migrations() {
  const std::lock_guard lock(held.mutex);
  for (const auto& migration : std::exchange(held.migrations, {})) emit(&migration, sizeof migration);
}

void standin_launch_scale(void** arguments, void** extra, int result) {
  static const CallbackId driver = callback_named("cuLaunchKernel");
  const cuLaunchKernel_params parameters{
      .f = handle<CUfunction>(kScaleKernel), .kernelParams = arguments, .extra = extra};
  Call call(driver, &parameters);
  call.set_result(result);
  if (result == 0) run_kernel("_Z5scalePfPKf5Slicem", 0, call.correlation());
}

void standin_event_call(const char* name, std::uintptr_t event, std::uintptr_t stream) {
  const cuEventRecord_params parameters{handle<CUevent>(event), handle<CUstream>(stream)};
  const Call call(callback_named(name), &parameters);
}

void standin_launch_with_event(int attribute, std::uintptr_t event) {
  CUlaunchAttribute given{.id = static_cast<CUlaunchAttributeID>(attribute)};
  given.value.programmaticEvent.event = handle<CUevent>(event);
  const CUlaunchConfig config{.attrs = &given, .numAttrs = 1};
  const cuLaunchKernelEx_params parameters{.config = &config};
  const Call call(callback_named("cuLaunchKernelEx"), &parameters);
  run_kernel("recording", 0, call.correlation());
}

void standin_destroy_context() { notify(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING); }

// These records are spelled in 32-bit words, after the headers, so that they do not share a mistake with the recorder.
void standin_create_green_context(std::uint16_t sms) {
  const std::uint32_t own[] = {kGreenContextKind, 2, 1, 0, sms / 2U, sms};
  const std::uint32_t older[] = {CUPTI_ACTIVITY_KIND_CONTEXT, 2, 0, kNullStream << 16, 1, 1 | std::uint32_t{sms} << 16};
  emit(cupti_version() >= 130200 ? own : older, sizeof own);
}

void standin_host_function(bool in_graph, std::uintptr_t stream, std::uint64_t delay, std::uint64_t duration) {
  const std::uint64_t parameters[3] = {in_graph ? 0 : stream, stream};
  const Call call(callback_named(in_graph ? "cuGraphLaunch" : "cuLaunchHostFunc"), parameters);
  const auto number = static_cast<std::uint32_t>(stream == 0 ? kNullStream : stream);
  constexpr std::uint32_t kProcess = 5, kThread = 4242;
  const std::uint64_t start = timestamp() + delay;
  const struct {
    std::uint32_t words[10];
    std::uint64_t start, end;
  } node{{kGraphHostNodeKind, number, 1, 0, call.correlation(), 3, 9, 3, kProcess, kThread}, start, start + duration};
  const struct {
    std::uint32_t words[8];
    std::uint64_t start, end;
  } launch{{kHostLaunchKind, number, 1, 0, call.correlation(), kProcess, kThread}, start, start + duration};
  in_graph ? emit(&node, sizeof node) : emit(&launch, sizeof launch);
}

void standin_sync_stream(std::uintptr_t stream, std::uint64_t duration) {
  const Call call(callback_named("cuStreamSynchronize"), &stream);
  std::this_thread::sleep_for(std::chrono::nanoseconds(duration));
}

void standin_make_graph(std::uintptr_t stream) {
  standin_call("cuStreamBeginCapture_v2");
  for (int node = 0; node < kGraphNodes; ++node) {
    launch_call("node", stream, [](std::uint32_t) { notify(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED); });
  }
  standin_call("cuStreamEndCapture");
  const cuGraphInstantiateWithFlags_params parameters{.hGraph = handle<CUgraph>(1)};
  const Call call(callback_named("cuGraphInstantiateWithFlags"), &parameters);
  for (int node = 0; node < kGraphNodes; ++node) {
    notify(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED);
    notify(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, {.node = handle<CUgraphNode>(instantiated_node(node)),
                                                  .originalNode = handle<CUgraphNode>(captured_node(node))});
  }
}

// As driver 580 was seen to: it reports copies of the child's nodes, and then runs them under other numbers.
void standin_run_nested_graph() {
  const auto copied = [](std::uintptr_t graph, std::uintptr_t original, std::uintptr_t copy, int node) {
    notify(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, {.originalGraph = handle<CUgraph>(graph),
                                                  .node = handle<CUgraphNode>((copy << 32) + node),
                                                  .originalNode = handle<CUgraphNode>(original)});
  };
  {
    const cuGraphInstantiateWithFlags_params parameters{.hGraph = handle<CUgraph>(kOuterGraph)};
    const Call call(callback_named("cuGraphInstantiateWithFlags"), &parameters);
    copied(kOuterGraph, outer_node(0), 8, 0);
    for (int node = 0; node < kGraphNodes; ++node) copied(1, captured_node(node), 9, node);
    for (const int node : {1, 2}) copied(kOuterGraph, outer_node(node), 8, node);
  }
  const cuGraphLaunch_params parameters{};
  const Call call(callback_named("cuGraphLaunch"), &parameters);
  for (const auto& [name, node] :
       {std::pair{"before", 0}, {"top", 3}, {"left", 4}, {"right", 5}, {"bottom", 6}, {"after", 2}})
    run_kernel(name, 0, call.correlation(), (std::uintptr_t{8} << 32) + node);
}

void standin_launch_graph(std::uintptr_t stream) {
  constexpr const char* kNames[kGraphNodes] = {"top", "left", "right", "bottom"};
  const cuGraphLaunch_params parameters{.hStream = handle<CUstream>(stream)};
  const Call outer(callback_named("cudaGraphLaunch_v10000"));
  const Call inner(callback_named("cuGraphLaunch"), &parameters, outer.correlation());
  // As with CUPTI 13.0, the nodes go on writing their times where they were last told to.
  static std::atomic<std::uint32_t> last_traced{0};
  standin_is_recording() ? void(last_traced = outer.correlation())
                         : overwrite_launch(last_traced, timestamp() + 99'000);
  for (int node = 0; node < kGraphNodes; ++node)
    run_kernel(kNames[node], stream + node % 2, outer.correlation(), instantiated_node(node));
}
