// The driver's answers to the recorder's questions. Without cuda.h, whose macros rename these functions.

#include <cstddef>
#include <cstring>
#include <mutex>
#include <vector>

#include "tests/standin/graph.hpp"
#include "tests/standin/standin.hpp"

namespace {

template <typename Value>
int answer_with(Value* place, Value value) {
  *place = value;
  return 0;
}

struct Memory {
  std::uint64_t address, bytes;
  unsigned type, managed;
  Maker maker = Maker::Module;
};
std::mutex describing;
std::vector<Memory>& described = *new std::vector<Memory>;  // The latest counts.

constexpr std::uintptr_t kRecordingChild = kRecordingGraph + 1;  // The one node of either has its graph's handle.

}  // namespace

void standin_describe_memory(std::uint64_t address, std::uint64_t bytes, unsigned type, bool managed) {
  const std::lock_guard lock(describing);
  described.push_back({address, bytes, type, managed});
}

void standin_describe_maker(Maker maker) {
  const std::lock_guard lock(describing);
  described.back().maker = maker;
}

// As driver 580 was seen to answer.
STANDIN_API int cuPointerGetAttributes(unsigned count, const int* attributes, void** answers, std::uint64_t address) {
  enum { kContext = 1, kMemoryType = 2, kIsManaged = 8, kExportable = 10, kStart = 11, kSize = 12, kPool = 17 };
  Memory found{};
  const std::lock_guard lock(describing);
  for (const Memory& memory : described) {
    if (address - memory.address < memory.bytes) found = memory;
  }
  for (unsigned at = 0; at < count; ++at) {
    const auto answer = [&](auto value) { std::memcpy(answers[at], &value, sizeof value); };
    switch (attributes[at]) {
      case kContext: answer(std::uint64_t{found.maker < Maker::Pool}); break;
      case kMemoryType: answer(found.type); break;
      case kIsManaged: answer(found.managed); break;
      case kExportable: answer(found.maker == Maker::Malloc); break;
      case kStart: answer(found.address); break;
      case kSize: answer(found.bytes); break;
      case kPool: answer(std::uint64_t{found.maker == Maker::Pool}); break;
      default: return 1;
    }
  }
  return 0;
}

STANDIN_API int cuDriverGetVersion(int* version) { return answer_with(version, 13000); }
STANDIN_API int cuCtxGetDevice(int* device) { return answer_with(device, 0); }
STANDIN_API int cuStreamGetCtx(void*, void** context) { return answer_with<void*>(context, context); }
STANDIN_API int cuGraphNodeGetType(std::uintptr_t node, int* type) {
  constexpr int kKernel = 0, kChild = 4, kEventRecord = 7;
  if (node == standin::outer_node(1)) return answer_with(type, kChild);
  return answer_with(type, node == kRecordingGraph ? kChild : node == kRecordingChild ? kEventRecord : kKernel);
}
STANDIN_API int cuGraphChildGraphNodeGetGraph(void*, std::uintptr_t* graph) {
  return answer_with(graph, kRecordingChild);
}
STANDIN_API int cuGraphEventRecordNodeGetEvent(void*, std::uintptr_t* event) {
  return answer_with(event, kGraphsEvent);
}
STANDIN_API int cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return answer_with(least, 0) + answer_with(greatest, -5);
}

STANDIN_API int cuDeviceGetName(char* name, int size, int) {
  std::strncpy(name, "Stand-in GPU", size);
  return 0;
}

STANDIN_API int cuDeviceGetUuid_v2(unsigned char* uuid, int) {
  for (int at = 0; at < 16; ++at) uuid[at] = at * 17;
  return 0;
}

STANDIN_API int cuDeviceGetAttribute(int* value, int attribute, int) {
  switch (attribute) {
    case 16: return answer_with(value, 132);  // MULTIPROCESSOR_COUNT
    case 31: return answer_with(value, 1);    // CONCURRENT_KERNELS
    case 40: return answer_with(value, 3);    // ASYNC_ENGINE_COUNT
    default: return 1;
  }
}

STANDIN_API int cuFuncGetParamInfo(std::uintptr_t kernel, std::size_t index, std::size_t* offset, std::size_t* size) {
  constexpr int kInvalidValue = 1, kInvalidHandle = 400;
  constexpr std::size_t kOffsets[] = {offsetof(ScaleArguments, out), offsetof(ScaleArguments, in),
                                      offsetof(ScaleArguments, slice), offsetof(ScaleArguments, factor)};
  if (kernel != kScaleKernel) return kInvalidHandle;
  if (index >= 4) return kInvalidValue;
  return answer_with(offset, kOffsets[index]) + answer_with(size, index == 2 ? sizeof(Slice) : sizeof(std::uint64_t));
}

STANDIN_API int cuGraphGetNodes(std::uintptr_t graph, std::uintptr_t* nodes, std::size_t* count) {
  if (graph == kRecordingGraph || graph == kRecordingChild) {
    if (nodes != nullptr) nodes[0] = graph;
    return answer_with<std::size_t>(count, 1);
  }
  for (int node = 0; nodes != nullptr && node < standin::kGraphNodes; ++node)
    nodes[node] = standin::captured_node(node);
  return answer_with<std::size_t>(count, standin::kGraphNodes);
}

STANDIN_API int cuGraphGetEdges_v2(std::uintptr_t graph, std::uintptr_t* from, std::uintptr_t* to,
                                   unsigned char (*data)[8], std::size_t* count) {
  if (graph == standin::kOuterGraph) {
    for (int edge = 0; from != nullptr && edge < 2; ++edge)
      from[edge] = standin::outer_node(edge), to[edge] = standin::outer_node(edge + 1);
    return answer_with<std::size_t>(count, 2);
  }
  constexpr int kEdges[4][2] = {{0, 1}, {0, 2}, {1, 3}, {2, 3}};
  for (int edge = 0; from != nullptr && edge < 4; ++edge) {
    from[edge] = standin::captured_node(kEdges[edge][0]);
    to[edge] = standin::captured_node(kEdges[edge][1]);
    data[edge][2] = edge == 3;
  }
  return answer_with<std::size_t>(count, 4);
}
