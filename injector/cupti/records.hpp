#pragma once

#include <cupti_activity.h>
#include <cupti_version.h>

#include <cstddef>
#include <cstdint>

/// CUPTI's records as version 12.0 wrote them, and what later versions appended. Spelling the additions out lets the
/// recorder be built with the headers of one version and run with the library of another.
namespace whywait::injector::records {

using Kernel = CUpti_ActivityKernel9;
using Copy = CUpti_ActivityMemcpy5;
using PeerCopy = CUpti_ActivityMemcpyPtoP4;
using Memset = CUpti_ActivityMemset4;
using Stream = CUpti_ActivityStream;
using Migration = CUpti_ActivityUnifiedMemoryCounter2;

struct BatchedCopy {
  Copy copy;
  std::uint64_t count;  // From 12.8.
};

struct Context {
  CUpti_ActivityContext context;
  std::uint32_t parent;  // From 12.4.
  std::uint8_t is_green;
  std::uint8_t padding;
  std::uint16_t sm_count;  // From 12.5.
};

struct Overhead {
  CUpti_ActivityOverhead overhead;
  std::uint64_t unused;
  void* details;  // From 12.4. The client frees them.
};

/// From 13.1.
inline constexpr auto kHostNodeKind = static_cast<CUpti_ActivityKind>(56);
struct HostNode {
  CUpti_ActivityKind kind;
  std::uint32_t stream, context, device, correlation, graph;
  std::uint64_t node;
  std::uint32_t process, thread;
  std::uint64_t start, end;
};

/// From 13.1.
inline constexpr auto kHostLaunchKind = static_cast<CUpti_ActivityKind>(58);
struct HostLaunch {
  CUpti_ActivityKind kind;
  std::uint32_t stream, context, device, correlation, process, thread, padding;
  std::uint64_t start, end;
};

/// From 13.2, in place of a Context. More follows.
inline constexpr auto kGreenContextKind = static_cast<CUpti_ActivityKind>(59);
struct GreenContext {
  CUpti_ActivityKind kind;
  std::uint32_t context, parent, device, tpc_count;
  std::uint16_t sm_count;
};

#if CUPTI_API_VERSION >= 130200
static_assert(kGreenContextKind == CUPTI_ACTIVITY_KIND_GREEN_CONTEXT);
static_assert(offsetof(GreenContext, parent) == offsetof(CUpti_ActivityGreenContext, parentContextId));
static_assert(offsetof(GreenContext, sm_count) == offsetof(CUpti_ActivityGreenContext, numMultiprocessors));
static_assert(offsetof(Context, sm_count) == offsetof(CUpti_ActivityContext4, numMultiprocessors));
static_assert(offsetof(Kernel, clusterZ) == offsetof(CUpti_ActivityKernel11, clusterZ));
#endif
#if CUPTI_API_VERSION >= 130100
static_assert(kHostNodeKind == CUPTI_ACTIVITY_KIND_GRAPH_HOST_NODE);
static_assert(kHostLaunchKind == CUPTI_ACTIVITY_KIND_HOST_LAUNCH);
static_assert(offsetof(HostNode, node) == offsetof(CUpti_ActivityGraphHostNode, graphNodeId));
static_assert(offsetof(HostNode, end) == offsetof(CUpti_ActivityGraphHostNode, end));
static_assert(offsetof(HostLaunch, thread) == offsetof(CUpti_ActivityHostLaunch, threadId));
static_assert(offsetof(HostLaunch, end) == offsetof(CUpti_ActivityHostLaunch, end));
#endif
#if CUDA_VERSION >= 13000
static_assert(offsetof(BatchedCopy, count) == offsetof(CUpti_ActivityMemcpy6, copyCount));
static_assert(offsetof(Context, sm_count) == offsetof(CUpti_ActivityContext3, numMultiprocessors));
static_assert(offsetof(Overhead, details) == offsetof(CUpti_ActivityOverhead3, overheadData));
static_assert(offsetof(Kernel, clusterZ) == offsetof(CUpti_ActivityKernel10, clusterZ));
static_assert(offsetof(Migration, flags) == offsetof(CUpti_ActivityUnifiedMemoryCounter3, flags));
#endif

}  // namespace whywait::injector::records
