#pragma once

#include <vector>

#include "analyzer/model/cuda_errors.hpp"
#include "analyzer/model/strings.hpp"

namespace whywait::model {

/// What a call asks for. Whether it blocked is read from its times, never from its kind.
enum class ApiKind : std::uint8_t {
  Launch,
  GraphLaunch,
  Copy,  // The synchronous forms: cudaMemcpy, cuMemcpyDtoH.
  CopyAsync,
  Memset,
  EventRecord,
  StreamWaitEvent,
  EventSync,
  StreamSync,
  DeviceSync,
  EventQuery,
  StreamQuery,
  Alloc,  // Device, managed and pinned memory, registering and mapping included.
  Free,
  PoolAlloc,  // Stream-ordered.
  PoolFree,
  ModuleLoad,
  Setup,         // Creating or destroying contexts, streams, events and graphs.
  HostCallback,  // These three enqueue something that leaves no operation.
  Prefetch,
  HiddenStreamWork,  // Stream memory operations, semaphores and the like.
  Mpi,
  Other,
};

constexpr bool is_hidden_work(ApiKind kind) {
  return kind >= ApiKind::HostCallback && kind <= ApiKind::HiddenStreamWork;
}
constexpr bool is_free(ApiKind kind) { return kind == ApiKind::Free || kind == ApiKind::PoolFree; }
constexpr bool is_pool_call(ApiKind kind) { return kind == ApiKind::PoolAlloc || kind == ApiKind::PoolFree; }
constexpr bool issues_work(ApiKind kind) { return kind <= ApiKind::Memset; }

struct Api {
  StringId name = 0;  // Without version or _ptsz suffix: "cudaMemcpyAsync", "cuLaunchKernel", "MPI_Sendrecv".
  ApiKind kind = ApiKind::Other;
};

enum CallFlag : std::uint8_t {
  kNotReady = 1,       // A query that found its work still running.
  kCaptured = 2,       // Made on a capturing stream: it built a graph and ran nothing.
  kBorrowedStack = 4,  // Its stack was not taken; it is that of a sampled launch of the same kernel and stream.
  kInsideMpi = 8,      // Made by the MPI library.
  kNeverReturned = 16,
  kProgrammatic = 32,  // A programmatic dependent launch: its kernel may start before the one ahead of it has ended.
  kNotLookedAt = 64,   // The recorder was not looking at what calls are given.
};

struct Call {
  Time start = 0;
  Time end = 0;
  ThreadId thread = kNone;  // Always set.
  Index api = kNone;        // Always set.
  /// The stream that it issues to, records on, makes wait, syncs or queries. For a device sync, any stream of the
  /// context that it syncs. kNone where the source does not tell.
  StreamId stream = kNone;
  /// For a stream wait, event sync or event query: the EventRecord call that it refers to, where the source tells.
  CallId record = kNone;
  Index stack = kNone;  // A row of Process::stacks, and of Process::sites.
  std::uint8_t flags = 0;
  ErrorCode result = 0;  // 0 also where the source does not tell.
  Index given = kNone;   // Of a free: a row of Buffers::given.
};

/// API calls as columns of Call, sorted by start. The calls of one thread do not overlap: of nested CUDA calls only
/// the outermost is kept, and an MPI call is cut into pieces around the CUDA calls inside it.
struct Calls {
  Table<CallId, Time> start, end;
  Table<CallId, ThreadId> thread;
  Table<CallId, StreamId> stream;
  Table<CallId, CallId> record;
  Table<CallId, Index> api, stack, given;
  Table<CallId, std::uint8_t> flags;
  Table<CallId, ErrorCode> result;

  Index size() const { return static_cast<Index>(start.size()); }
  CallId end_id() const { return start.end_id(); }
  IdRange<CallId> ids() const { return start.ids(); }
  Time duration(CallId call) const { return end[call] - start[call]; }
  CallId add(const Call& row);

  template <typename Visit>
  void for_each_column(Visit visit) {
    [&](auto&... column) { (visit(column), ...); }(start, end, thread, api, stream, record, stack, flags, result,
                                                   given);
  }
};

/// A host function as it ran, on a thread of the driver's.
struct HostFunctionRun {
  Time issued = 0;  // The start of the HostCallback or GraphLaunch call that it comes from.
  Time start = 0;
  Time end = 0;
};

struct Thread {
  std::int64_t id = 0;
  StringId name = 0;
};

/// One instance of an NVTX range or a profiler annotation. `ProfilerStep#12` is named `ProfilerStep`.
struct Range {
  Time start = 0;
  Time end = 0;
  StringId name = 0;
  ThreadId thread = kNone;
  /// False if it never closed, or is a runtime's own. It is then drawn and can be chosen, but names nothing.
  bool names_work = true;
};

enum class OverheadKind : std::uint8_t { Tracer, ModuleLoad, QueueFull };

/// Time that the driver or the tracer says it spent on a thread, usually inside a call.
struct Overhead {
  Time start = 0;
  Time end = 0;
  ThreadId thread = kNone;
  OverheadKind kind = OverheadKind::Tracer;
};

}  // namespace whywait::model
