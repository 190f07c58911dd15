// A real CUDA program that does what its arguments say: gpu_program mixed launch 100 _exit 3

#include <cuda_runtime.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExtCudaRt.h>
#include <unistd.h>

#undef NDEBUG
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <vector>

extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

#define CHECK(call) check(call, #call)

extern "C" {
__global__ void empty() {}
__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}
__global__ void fill(int* values) { values[blockIdx.x * blockDim.x + threadIdx.x] = 1; }
__global__ void fail(int one) { assert(one == 0); }
__global__ void top() {}
__global__ void left() {}
__global__ void right() {}
__global__ void bottom() {}
}

namespace {

constexpr size_t kBytes = 1 << 20;
char** next_word = nullptr;
cudaGraphExec_t instance = nullptr;

const char* word() { return *next_word++; }
long long number() { return std::atoll(word()); }

void check(cudaError_t result, const char* call) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(result));
  std::exit(result == cudaErrorNoDevice || result == cudaErrorInsufficientDriver ? 77 : 1);
}

void say(const char* line) {
  std::puts(line);
  std::fflush(stdout);
}

cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking, int priority = 0) {
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreateWithPriority(&stream, flags, priority));
  return stream;
}

cudaEvent_t new_event() {
  cudaEvent_t event = nullptr;
  CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return event;
}

void launch_dependent(void (*kernel)(), cudaStream_t stream) {
  cudaLaunchAttribute attribute{cudaLaunchAttributeProgrammaticStreamSerialization};
  attribute.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{1, 1, 0, stream, &attribute, 1};
  CHECK(cudaLaunchKernelEx(&config, kernel));
}

/// Three rounds of every ordinary kind of work, with one event recorded again in each.
void mixed() {
  cudaStream_t urgent = new_stream(cudaStreamNonBlocking, -1);
  cudaStream_t blocking = new_stream(cudaStreamDefault);
  nvtxNameCudaStreamA(urgent, "urgent");
  cudaEvent_t event = new_event();
  int *device = nullptr, *pinned = nullptr, *pooled = nullptr;
  std::vector<char> pageable(kBytes);
  CHECK(cudaMalloc(&device, 2 * kBytes));
  CHECK(cudaMallocHost(&pinned, kBytes));
  for (int round = 0; round < 3; ++round) {
    nvtxRangePushA("round");
    CHECK(cudaMemcpyAsync(device, pinned, kBytes, cudaMemcpyHostToDevice, urgent));
    spin<<<2, 64, 256, urgent>>>(4'000'000);
    CHECK(cudaEventRecord(event, urgent));
    if (cudaEventQuery(event) != cudaErrorNotReady || cudaStreamQuery(urgent) != cudaErrorNotReady) say("early");
    CHECK(cudaStreamWaitEvent(blocking, event));
    CHECK(cudaMemsetAsync(device, 0, 4096, blocking));
    CHECK(cudaMemcpyAsync(device + kBytes / 4, device, 8192, cudaMemcpyDeviceToDevice, blocking));
    CHECK(cudaMallocAsync(&pooled, kBytes, blocking));
    CHECK(cudaLaunchHostFunc(
        blocking, [](void*) {}, nullptr));
    CHECK(cudaFreeAsync(pooled, blocking));
    CHECK(cudaEventSynchronize(event));
    CHECK(cudaStreamSynchronize(blocking));
    CHECK(cudaMemcpy(pageable.data(), device, kBytes, cudaMemcpyDeviceToHost));
    empty<<<1, 1, 0, cudaStreamPerThread>>>();
    CHECK(cudaDeviceSynchronize());
    nvtxRangePop();
  }
#if CUDART_VERSION >= 13000
  void* to[] = {device, device + 1024};
  const void* from[] = {pinned, pinned + 1024};
  const size_t sizes[] = {64, 64};
  cudaMemcpyAttributes attributes{cudaMemcpySrcAccessOrderStream};
  size_t first = 0;
  CHECK(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first, 1, urgent));
#endif
  CHECK(cudaFree(device));
}

/// top, then left and right on two streams, then bottom.
cudaGraph_t diamond() {
  cudaStream_t first = new_stream(), second = new_stream();
  cudaEvent_t fork = new_event(), join = new_event();
  cudaGraph_t graph = nullptr;
  CHECK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  top<<<1, 1, 0, first>>>();
  CHECK(cudaEventRecord(fork, first));
  CHECK(cudaStreamWaitEvent(second, fork));
  launch_dependent(left, first);
  right<<<1, 1, 0, second>>>();
  CHECK(cudaEventRecord(join, second));
  CHECK(cudaStreamWaitEvent(first, join));
  bottom<<<1, 1, 0, first>>>();
  CHECK(cudaStreamEndCapture(first, &graph));
  return graph;
}

/// A graph with a kernel, a memset and a copy, launched many times.
void replay_mixed_graph(long long launches) {
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  char *device = nullptr, *pinned = nullptr;
  CHECK(cudaMalloc(&device, 64));
  CHECK(cudaMallocHost(&pinned, 64));
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CHECK(cudaMemsetAsync(device, 0, 64, stream));
  for (int node = 0; node < 50; ++node) empty<<<1, 1, 0, stream>>>();
  CHECK(cudaMemcpyAsync(pinned, device, 64, cudaMemcpyDeviceToHost, stream));
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&instance, graph, 0));
  while (launches-- > 0) CHECK(cudaGraphLaunch(instance, stream));
}

/// A kernel, a record, a wait and a sync on each way to name a stream. The last three name a stream of a context that
/// is not the current one.
void every_stream() {
  const auto use = [](cudaStream_t stream, auto&& after_launch) {
    cudaEvent_t event = new_event();
    empty<<<1, 1, 0, stream>>>();
    after_launch();
    CHECK(cudaEventRecord(event, stream));
    CHECK(cudaStreamWaitEvent(stream, event));
    CHECK(cudaStreamSynchronize(stream));
  };
  for (cudaStream_t stream : {cudaStream_t{}, cudaStreamLegacy, cudaStreamPerThread, new_stream()}) use(stream, [] {});
  using CreateContext = int (*)(void**, unsigned, int);
  const auto create = reinterpret_cast<CreateContext>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxCreate_v2"));
  void* context = nullptr;
  use(new_stream(), [&] { create(&context, 0, 0); });
}

void managed() {
  int* values = nullptr;
  CHECK(cudaMallocManaged(&values, kBytes));
  for (size_t at = 0; at < kBytes / 4; ++at) values[at] = 0;
  fill<<<kBytes / 4 / 256, 256>>>(values);
  CHECK(cudaDeviceSynchronize());
  if (values[0] != 1) say("wrong");
}

void fill_memory() {
  void* block = nullptr;
  for (size_t bytes = size_t{1} << 36; bytes >= kBytes;) {
    if (cudaMalloc(&block, bytes) != cudaSuccess) bytes /= 2;
  }
  cudaGetLastError();
}

void launch(long long count) {
  while (count-- != 0) empty<<<1, 1>>>();
}

void run_steps(int count) {
  for (int step = 0; step < count; ++step) {
    nvtxRangePushA("step");
    for (int at = 0; at < 10; ++at) spin<<<step + 1, 1>>>(200'000);
    nvtxRangePop();
  }
}

}  // namespace

int main(int, char** argv) {
  cudaGraphExecUpdateResultInfo update{};
  const std::map<std::string, std::function<void()>> steps = {
      {"init", [] { CHECK(cudaFree(nullptr)); }},
      {"mixed", mixed},
      {"managed", managed},
      {"fill-memory", fill_memory},
      {"every-stream", every_stream},
      {"launch", [] { launch(number()); }},
      {"spin", [] { spin<<<1, 1>>>(number() * 1'700'000); }},  // About that many milliseconds.
      {"assert", [] { fail<<<1, 1>>>(1); }},
      {"failing-sync", [] { cudaDeviceSynchronize(); }},
      {"dependent", [] { launch_dependent(bottom, new_stream()); }},
      {"steps", [] { run_steps(number()); }},
      {"sync", [] { CHECK(cudaDeviceSynchronize()); }},
      {"make-graph", [] { CHECK(cudaGraphInstantiate(&instance, diamond(), 0)); }},
      {"update-graph", [&] { CHECK(cudaGraphExecUpdate(instance, diamond(), &update)); }},
      {"graph", [] { CHECK(cudaGraphLaunch(instance, new_stream())); }},
      {"replay", [] { replay_mixed_graph(number()); }},
      {"profiler-start", [] { CHECK(cudaProfilerStart()); }},
      {"profiler-stop", [] { CHECK(cudaProfilerStop()); }},
      {"reset", [] { CHECK(cudaDeviceReset()); }},
      {"say", [] { say(word()); }},
      {"read", [] { std::getchar(); }},
      {"_exit", [] { _exit(number()); }},
  };
  for (next_word = argv + 1; *next_word != nullptr;) steps.at(word())();
}
