#pragma once

#include <cstdint>

/// The trace format. Tables and columns are described in schema.cpp. Numbers here are stored in files, so they never
/// change; later versions only add.
namespace whywait::trace {

/// PRAGMA application_id: "WhyW".
inline constexpr std::int32_t kApplicationId = 0x57687957;
/// PRAGMA user_version.
inline constexpr int kVersion = 2;

/// Creates every table and view in an empty database, and sets the two numbers above.
extern const char* const kSchema;

enum class StreamKind : std::uint8_t { Unknown = 0, Blocking = 1, NonBlocking = 2, LegacyDefault = 3 };

enum class ChannelType : std::uint8_t { Unknown = 0, Compute = 1, Copy = 2, Decompress = 3 };

/// CUDA arrays count as device memory.
enum class Direction : std::uint8_t { Unknown = 0, H2D = 1, D2H = 2, D2D = 3, H2H = 4, Peer = 5 };

enum class Memory : std::uint8_t { Unknown = 0, Pageable = 1, Pinned = 2, Device = 3, Managed = 4 };

enum class Library : std::uint8_t { Runtime = 1, Driver = 2, Mpi = 3 };

/// Bits of calls.flags.
enum CallFlag : std::uint8_t {
  kCaptured = 1,       // Made on a capturing stream: it built a graph and ran nothing.
  kBorrowedStack = 2,  // Its stack is that of an earlier launch of the same kernel on the same stream.
  kInsideMpi = 4,      // Made by the MPI library.
  kProgrammatic = 8,   // A programmatic dependent launch: it may start before the kernel ahead of it has ended.
  kNotLookedAt = 16,   // The recorder was not looking at what calls are given.
};

/// calls.result of a query whose work was still running, in both CUDA APIs.
inline constexpr int kNotReady = 600;

enum class SyncKind : std::uint8_t { Event = 1, StreamWaitEvent = 2, Stream = 3, Context = 4 };

enum class RangeKind : std::uint8_t { PushPop = 1, StartEnd = 2, Mark = 3 };

enum class OverheadKind : std::uint8_t { Other = 0, Tracer = 1, ModuleLoad = 2, QueueFull = 3 };

enum class MigrationKind : std::uint8_t { H2D = 1, D2H = 2, Peer = 3, GpuFault = 4 };

enum class MigrationCause : std::uint8_t {
  Unknown = 0,
  User = 1,         // The program asked for it, as with cudaMemPrefetchAsync.
  Coherence = 2,    // A processor touched the page.
  Speculation = 3,  // The driver's own prefetch, around a page that was touched.
  Eviction = 4,
  AccessCounters = 5,
  Fault = 6,  // The row is a fault, and not a move.
};

enum class NodeKind : std::uint8_t {
  Other = 0,
  Kernel = 1,
  Copy = 2,
  Memset = 3,
  Host = 4,
  ChildGraph = 5,
  Empty = 6,
  EventWait = 7,
  EventRecord = 8,
  Alloc = 9,
  Free = 10,
  Conditional = 11,
};

/// Those before Pageable are the driver's own, and never overlap.
enum class AllocationKind : std::uint8_t {
  Device = 1,
  Pinned = 2,
  Registered = 3,
  Managed = 4,
  Pool = 5,      // Stream-ordered.
  Virtual = 6,   // A reserved range of addresses, whatever is mapped into it.
  Imported = 7,  // From another process.
  Pageable = 8,  // The host's own, if a large copy was given it. Its end is not known.
  Block = 9,     // Of PyTorch's caching allocator.
  // These two have no size, and say something of the allocation that holds their address.
  Shared = 10,   // Another process, the host or a second mapping reaches it too.
  Texture = 11,  // Kernels reach it through a texture.
};

/// `Lifetime`: the call frees it, or allocates it in stream order.
enum class AddressRole : std::uint8_t { Argument = 0, Source = 1, Destination = 2, Lifetime = 3 };

/// `Waiting` is for another process or a socket: poll, select, wait. `Blocked` is in any other system call, or a fault.
enum class HostState : std::uint8_t {
  Running = 1,
  Sleeping = 2,
  Reading = 3,
  Writing = 4,
  Waiting = 5,
  Lock = 6,
  Gil = 7,
  Collecting = 8,  // Python's garbage.
  Blocked = 9,
};

enum class FrameKind : std::uint8_t { Native = 1, Python = 2 };

}  // namespace whywait::trace
