#include "probe/loops.hpp"

#include <link.h>
#include <sched.h>

#include <cstdio>
#include <cstring>
#include <functional>

#include "probe/driver.hpp"

namespace whywait::probe {
namespace {

/// Few enough that the launch queue never fills.
constexpr int kLoopLength = 200;
constexpr std::size_t kLoopCopyBytes = 64;

using Loop = std::function<void()>;

Loop loop_of(const std::function<void()>& operation) {
  return [operation] {
    for (int i = 0; i < kLoopLength; ++i) operation();
  };
}

class Stopwatch {
 public:
  Stopwatch(const Context& context, CUstream stream) : context_(context), stream_(stream) {
    WHYWAIT_CU(cuEventCreate, &start_, CU_EVENT_DEFAULT);
    WHYWAIT_CU(cuEventCreate, &end_, CU_EVENT_DEFAULT);
  }

  static double on_host(const Loop& loop) {
    const double start = host_clock_ns();
    loop();
    const double elapsed = host_clock_ns() - start;
    WHYWAIT_CU(cuCtxSynchronize);
    return elapsed / kLoopLength;
  }

  /// A long kernel goes first, so that the host has queued the whole loop before the device begins it.
  double on_device(const Loop& loop, double host_ns) const {
    float milliseconds = 0;
    context_.launch(stream_, 1.5 * host_ns * kLoopLength + 200'000);
    WHYWAIT_CU(cuEventRecord, start_, stream_);
    loop();
    WHYWAIT_CU(cuEventRecord, end_, stream_);
    WHYWAIT_CU(cuCtxSynchronize);
    WHYWAIT_CU(cuEventElapsedTime, &milliseconds, start_, end_);
    return milliseconds * 1e6 / kLoopLength;
  }

 private:
  const Context& context_;
  CUstream stream_;
  CUevent start_ = nullptr;
  CUevent end_ = nullptr;
};

Loop as_graph(const Loop& loop, CUstream stream) {
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  WHYWAIT_CU(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  loop();
  WHYWAIT_CU(cuStreamEndCapture, stream, &graph);
  WHYWAIT_CU(cuGraphInstantiateWithFlags, &executable, graph, 0);
  return [executable, stream] { WHYWAIT_CU(cuGraphLaunch, executable, stream); };
}

bool cupti_is_loaded() {
  const auto is_cupti = [](dl_phdr_info* module, std::size_t, void*) {
    return std::strstr(module->dlpi_name, "libcupti") != nullptr ? 1 : 0;
  };
  return dl_iterate_phdr(is_cupti, nullptr) != 0;
}

void move_this_thread_to(int cpu) {
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(cpu, &only);
  sched_setaffinity(0, sizeof only, &only);
}

}  // namespace

void serve_loops(int ordinal) {
  const Context context(ordinal);
  CUstream stream = Context::new_stream();
  CUstream other_stream = Context::new_stream();
  CUevent event = nullptr;
  CUdeviceptr device = 0;
  void* host = nullptr;
  WHYWAIT_CU(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING);
  WHYWAIT_CU(cuMemAlloc, &device, kLoopCopyBytes);
  WHYWAIT_CU(cuMemAllocHost, &host, kLoopCopyBytes);

  const auto launch = [&] { context.launch(stream, 0); };
  const auto sync = [&] { WHYWAIT_CU(cuStreamSynchronize, stream); };
  const Loop launches = loop_of(launch);
  const Loop copies = loop_of([&] { WHYWAIT_CU(cuMemcpyHtoDAsync, device, host, kLoopCopyBytes, stream); });
  const Loop downloads = loop_of([&] { WHYWAIT_CU(cuMemcpyDtoHAsync, host, device, kLoopCopyBytes, stream); });
  const Loop graph = as_graph(launches, stream);
  const Loop records_and_waits = loop_of([&] {
    WHYWAIT_CU(cuEventRecord, event, stream);
    WHYWAIT_CU(cuStreamWaitEvent, other_stream, event, 0);
  });

  const Stopwatch stopwatch(context, stream);
  const auto time_round = [&] {
    // The other process had the GPU and this CPU last.
    Stopwatch::on_host(launches);
    LoopTimes times;
    times.launch_and_sync = Stopwatch::on_host(loop_of([&] {
      launch();
      sync();
    }));
    times.launch = Stopwatch::on_host(launches);
    times.copy = Stopwatch::on_host(copies);
    times.download = Stopwatch::on_host(downloads);
    times.event = Stopwatch::on_host(records_and_waits) / 2;
    times.idle_sync = Stopwatch::on_host(loop_of(sync));
    times.graph_node = Stopwatch::on_host(graph);

    times.device_kernel = stopwatch.on_device(launches, times.launch);
    times.device_copy = stopwatch.on_device(copies, times.copy);
    times.device_download = stopwatch.on_device(downloads, times.download);
    times.device_graph_node = stopwatch.on_device(graph, times.graph_node);
    times.traced = cupti_is_loaded();
    return times;
  };

  // Before moving, so that threads which the driver and the recorder start on first use may run anywhere.
  time_round();
  for (int cpu = 0; std::fread(&cpu, sizeof cpu, 1, stdin) == 1;) {
    move_this_thread_to(cpu);
    const LoopTimes times = time_round();
    std::fwrite(&times, sizeof times, 1, stdout);
    std::fflush(stdout);
  }
}

}  // namespace whywait::probe
