#pragma once

#include <cstdint>

/// A stand-in for the CUDA driver and CUPTI, for testing the real recorder without a GPU. Like the real ones it loads
/// CUDA_INJECTION64_PATH, nests driver callbacks in runtime ones, keeps a buffer per thread, delivers records out of
/// order from a thread of its own, and withholds a buffer that holds an unfinished record.
///
/// STANDIN_CUPTI_VERSION sets the version and with it the record layouts; STANDIN_FIRST_CORRELATION the first id.
/// STANDIN_NEWER_CALLS names calls that the headers lack. With STANDIN_WSL it counts time from boot.
#define STANDIN_API extern "C" __attribute__((visibility("default")))

enum class Fault : int {
  None,
  Drop,        // Kernel records are dropped and counted.
  Untimed,     // They arrive without times.
  Silent,      // They vanish.
  Unreadable,  // The rest of their buffer cannot be read.
  Hang,        // The kernels never end.
  Refuse,      // No activity can be enabled.
  StuckFlush,  // A flush never returns.
  SlowLock,    // Launches spend nearly all their time holding a lock that a flush needs.
};

STANDIN_API void standin_init();
STANDIN_API void standin_fault(Fault fault);
STANDIN_API void standin_fatal_error();
/// As torch.profiler does.
STANDIN_API void standin_count_cycles();
/// The calls whose callbacks are enabled, one on a line.
STANDIN_API void standin_print_watched_calls();

/// Returns the stream's number, which is also its handle.
STANDIN_API std::uintptr_t standin_create_stream(int priority);
STANDIN_API void standin_launch(const char* kernel, std::uintptr_t stream, std::uint64_t count);
/// A kernel that is unfinished for this long.
STANDIN_API void standin_launch_slow(std::uint64_t milliseconds);
/// Takes a correlation for a call that is then held up, and makes that call.
STANDIN_API std::uint32_t standin_take_correlation();
STANDIN_API void standin_call_late(const char* name, std::uint32_t correlation);
STANDIN_API void standin_launch_programmatic(std::uintptr_t stream);
STANDIN_API void standin_peer_copy(std::uint64_t bytes);
/// Never returns while a kernel hangs.
STANDIN_API void standin_sync();
/// A call with no parameters and no record, such as "cudaDeviceReset_v3020" or "cuProfilerStart".
STANDIN_API void standin_call(const char* name);
STANDIN_API void standin_fail_call(const char* name, int error);
/// One whose parameters each take eight bytes.
STANDIN_API void standin_call_with(const char* name, const std::uint64_t* parameters);

/// What the driver says of a range from now on; `type` is a CUmemorytype. It knows nothing of any other memory.
STANDIN_API void standin_describe_memory(std::uint64_t address, std::uint64_t bytes, unsigned type, bool managed);
/// What made the memory that was described last. Without this, it is a __device__ variable.
enum class Maker : int { Module, Malloc, Pool, Mapping };
STANDIN_API void standin_describe_maker(Maker maker);
enum class CopyFate : int { Runs, RunsTwice, Refused, Captured };
/// A driver's copy inside a runtime call. It touches no memory and leaves no record.
STANDIN_API void standin_copy(const char* name, const std::uint64_t* parameters, CopyFate fate);
/// A unified-memory record, in CUPTI's numbers.
STANDIN_API void standin_migrate(unsigned counter, std::uint64_t address, unsigned flags);

/// The one kernel whose parameters the driver knows: scale(float*, const float*, Slice, unsigned long).
inline constexpr std::uintptr_t kScaleKernel = 0x5ca1e;
struct __attribute__((packed, aligned(4))) Slice {
  int count;
  std::uint64_t values;
};
struct ScaleArguments {
  std::uint64_t out, in;
  Slice slice;
  std::uint64_t factor;
};
/// It reads no argument itself, and returns `result`.
STANDIN_API void standin_launch_scale(void** arguments, void** extra, int result);

/// cuEventRecord, cuEventDestroy_v2 or the like.
STANDIN_API void standin_event_call(const char* name, std::uintptr_t event, std::uintptr_t stream);

/// A launch whose attribute of this id names the event.
STANDIN_API void standin_launch_with_event(int attribute, std::uintptr_t event);
STANDIN_API void standin_destroy_context();
/// Context 2, with this many SMs, in the record that the version has for it.
STANDIN_API void standin_create_green_context(std::uint16_t sms);
/// A function that is said to run from `delay` after its call, or a graph of nothing else. The times are nanoseconds.
STANDIN_API void standin_host_function(bool in_graph, std::uintptr_t stream, std::uint64_t delay,
                                       std::uint64_t duration);
/// A sync of the stream that takes this long.
STANDIN_API void standin_sync_stream(std::uintptr_t stream, std::uint64_t duration);

/// The handle of a graph whose one node is a child graph, which records this event.
inline constexpr std::uintptr_t kRecordingGraph = 900, kGraphsEvent = 64;

/// Captures and instantiates a diamond of four kernels, whose last edge is programmatic.
STANDIN_API void standin_make_graph(std::uintptr_t stream);
/// Instantiates and launches that diamond as a child graph between two kernels.
STANDIN_API void standin_run_nested_graph();
STANDIN_API void standin_launch_graph(std::uintptr_t stream);

/// Replays the callbacks and raw records that tests/gpu/capture.cpp took on a real GPU.
STANDIN_API void standin_play(const char* path);

STANDIN_API bool standin_is_recording();
/// How many kernel records have been handed to the client so far.
STANDIN_API std::uint64_t standin_delivered_kernels();
