#include "analyzer/analysis/snippet/recipes.hpp"

namespace whywait::analysis {
namespace {

const char* native_recipe(Recipe recipe) {
  switch (recipe) {
    case Recipe::UseStream: return "// Name $stream in every call that now goes to the default stream.";
    case Recipe::IssueOther: return "// the same call on $stream, in its Async form if it has one";
    case Recipe::PinnedDownload:
    case Recipe::PinnedDownloadAsync: return "";
    case Recipe::SwapEvents: return "std::swap($event[0], $event[1]);";
    case Recipe::PackPiece:
      return "memcpy(packed + offset, host, bytes);  // each piece; `packed` is the one copy's source";
    case Recipe::SeveralAtOnce:
      return "// $number of its buffers are alive at once. Make that many, and take one that has been given up.";
    case Recipe::CallOnce: return "// make the same call here";
    case Recipe::RemoveAllocation: return "// nothing: take the buffer that was made before the loop";
    case Recipe::RemoveFree: return "// nothing: release it after the loop";
    case Recipe::LoadEarly: return "// load the module here, and keep it";
    case Recipe::HandOver:
      return "// The same call, with a function that only queues the task for a thread of yours,\n"
             "// one for each stream, and returns. Give each task buffers of its own.";
    case Recipe::WaitForWorkers: return "// Wait until those threads have finished their tasks.";
    case Recipe::BreadthFirst:
      return "// The same calls with the same arguments, and no event shared by two streams:\n"
             "for (int stage = 0; stage < stages; ++stage)\n"
             "  for (int lane = 0; lane < streams; ++lane) issue(stage, lane);";
    default: return remark_recipe(recipe);
  }
}

}  // namespace

const char* runtime_recipe(Recipe recipe) {
  switch (recipe) {
    case Recipe::NewStream:
      return "cudaStream_t $stream;\n"
             "cudaStreamCreateWithFlags(&$stream, cudaStreamNonBlocking);";
    case Recipe::NewEvent:
      return "cudaEvent_t $event;\n"
             "cudaEventCreateWithFlags(&$event, cudaEventDisableTiming);";
    case Recipe::NewEventPair:
      return "cudaEvent_t $event[2];\n"
             "for (auto& e : $event) cudaEventCreateWithFlags(&e, cudaEventDisableTiming);";
    case Recipe::Record:
    case Recipe::IssueRecord: return "cudaEventRecord($event, $stream);";
    case Recipe::Wait:
    case Recipe::IssueWait: return "cudaStreamWaitEvent($stream, $event, 0);";
    case Recipe::SyncStream:
    case Recipe::IssueSync: return "cudaStreamSynchronize($stream);";
    case Recipe::SyncEvent: return "cudaEventSynchronize($event);";
    case Recipe::ArgumentInMemory:
      return "// Its argument $number changes. Give the kernel a place in GPU memory to read it from:\n"
             "cudaMalloc(&argument, sizeof value);  // one for each value that a step passes";
    case Recipe::UpdateArgument:
      return "cudaMemcpyAsync(argument, &value, sizeof value, cudaMemcpyHostToDevice, $stream);  // each";
    case Recipe::SecondSource:
      return "void* sources[2];  // the host fills sources[turn % 2], and the copy takes that\n"
             "for (void*& buffer : sources) cudaMallocHost(&buffer, bytes);";
    case Recipe::PackingBuffer:
      return "char* packed;  // wait for its last upload before it is filled again\n"
             "cudaMallocHost(&packed, total_bytes);";
    case Recipe::SyncDevice: return "cudaDeviceSynchronize();";
    case Recipe::NonBlocking: return "cudaStreamCreateWithFlags(&$stream, cudaStreamNonBlocking);";
    case Recipe::RaisePriority:
      return "int least, greatest;\n"
             "cudaDeviceGetStreamPriorityRange(&least, &greatest);\n"
             "cudaStreamCreateWithPriority(&$stream, $flags, greatest);";
    case Recipe::LowerPriority: return "cudaStreamCreateWithPriority(&$stream, $flags, 0);  // the least";
    case Recipe::ThreadStream:
      return "cudaStream_t own = cudaStreamPerThread;\n"
             "// Name it in each worker's launches, copies and syncs.";
    case Recipe::OneContext: return "cudaSetDevice(ordinal);  // in each thread, in place of making a context";
    case Recipe::Capture:
      return "cudaStream_t capture;\n"
             "cudaStreamCreateWithFlags(&capture, cudaStreamNonBlocking);\n"
             "cudaStreamBeginCapture(capture, cudaStreamCaptureModeGlobal);\n"
             "issue(capture);  // the calls from there to $other_call, on this stream\n"
             "cudaGraph_t graph;\n"
             "cudaStreamEndCapture(capture, &graph);\n"
             "cudaGraphExec_t exec;\n"
             "cudaGraphInstantiateWithFlags(&exec, graph, 0);";
    case Recipe::CaptureBranches:
      return "cudaEvent_t edge;\n"
             "cudaEventCreateWithFlags(&edge, cudaEventDisableTiming);\n"
             "cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);\n"
             "cudaEventRecord(edge, stream);\n"
             "for (cudaStream_t branch : others) cudaStreamWaitEvent(branch, edge, 0);\n"
             "issue(stream);  // the calls from there to $other_call, as they are\n"
             "for (cudaStream_t branch : others) {\n"
             "  cudaEventRecord(edge, branch);\n"
             "  cudaStreamWaitEvent(stream, edge, 0);\n"
             "}\n"
             "cudaGraph_t graph;\n"
             "cudaStreamEndCapture(stream, &graph);\n"
             "cudaGraphExec_t exec;\n"
             "cudaGraphInstantiateWithFlags(&exec, graph, 0);";
    case Recipe::LaunchGraph: return "cudaGraphLaunch(exec, $stream);  // for all up to $other_call";
    case Recipe::IssueKernel: return "kernel<<<grid, block, shared_bytes, $stream>>>(device);";
    case Recipe::IssueUpload: return "cudaMemcpyAsync($buffer, host, bytes, cudaMemcpyHostToDevice, $stream);";
    case Recipe::IssueDownload: return "cudaMemcpyAsync(host, $buffer, bytes, cudaMemcpyDeviceToHost, $stream);";
    case Recipe::IssueDeviceCopy: return "cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, $stream);";
    case Recipe::IssueMemset: return "cudaMemsetAsync(device, value, bytes, $stream);";
    case Recipe::IssueToSymbol:
      return "cudaMemcpyToSymbolAsync(symbol, host, bytes, offset,\n"
             "                        cudaMemcpyHostToDevice, $stream);";
    case Recipe::IssueFromSymbol:
      return "cudaMemcpyFromSymbolAsync(host, symbol, bytes, offset,\n"
             "                          cudaMemcpyDeviceToHost, $stream);";
    case Recipe::SecondBuffer:
      return "void* $event[2];  // for each buffer: fill $event[turn % 2]; read the one filled last\n"
             "for (void*& buffer : $event) cudaMalloc(&buffer, bytes);";
    case Recipe::PinSource:
      return "cudaMallocHost(&source, bytes);  // in place of its allocation; or cudaHostRegister\n"
             "// Free it with cudaFreeHost. Unlike calloc or a vector, it does not zero the memory.";
    case Recipe::PinTarget:
      return "cudaMallocHost(&destination, bytes);  // in place of its allocation; or cudaHostRegister\n"
             "// Free it with cudaFreeHost. Unlike calloc or a vector, it does not zero the memory.";
    case Recipe::UnblockUpload: return "cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, $stream);";
    case Recipe::ResultSlots:
      return "char* results;\n"
             "cudaMallocHost(&results, count * bytes);";
    case Recipe::UnblockDownload:
      return "cudaMemcpyAsync(results + slot * bytes, device, bytes, cudaMemcpyDeviceToHost,\n"
             "                $stream);  // read them after the iteration's last wait";
    case Recipe::BlockInsteadOfPolling:
      return "cudaStreamSynchronize($stream);  // or cudaEventSynchronize, for an event";
    case Recipe::AllocateDevice:
      return "cudaMalloc(&device, bytes);  // the most that it needs; one for each in use at once";
    case Recipe::AllocatePinned:
      return "cudaMallocHost(&host, bytes);  // the most that it needs; one for each in use at once";
    case Recipe::AllocateManaged: return "cudaMallocManaged(&device, bytes);  // the most; one for each in use at once";
    case Recipe::Register: return "cudaHostRegister(host, bytes, cudaHostRegisterDefault);  // each buffer";
    case Recipe::KeepPool:
      return "cudaMemPool_t pool;\n"
             "cudaDeviceGetMemPool(&pool, ordinal);  // or the pool that the call names\n"
             "uint64_t keep = UINT64_MAX;\n"
             "cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep);";
    case Recipe::MergeUploads:
      return "// One copy of all the pieces, where the last one is now:\n"
             "cudaMemcpyAsync(device, host, total_bytes, cudaMemcpyHostToDevice, $stream);";
    case Recipe::MergeDownloads:
      return "// One copy of all the pieces, where the first one is now:\n"
             "cudaMemcpyAsync(host, device, total_bytes, cudaMemcpyDeviceToHost, $stream);";
    case Recipe::MergeDeviceCopies:
      return "// One copy of all the pieces, where the last one is now:\n"
             "cudaMemcpyAsync(to, from, total_bytes, cudaMemcpyDefault, $stream);";
    case Recipe::NewLanes:
      return "constexpr int kLanes = $number;\n"
             "cudaStream_t lanes[kLanes];\n"
             "for (auto& lane : lanes) cudaStreamCreateWithFlags(&lane, cudaStreamNonBlocking);\n"
             "cudaEvent_t edge;\n"
             "cudaEventCreateWithFlags(&edge, cudaEventDisableTiming);";
    case Recipe::ForkLanes:
      return "cudaEventRecord(edge, $stream);\n"
             "for (auto lane : lanes) cudaStreamWaitEvent(lane, edge, 0);";
    case Recipe::JoinLanes:
      return "for (auto lane : lanes) {\n"
             "  cudaEventRecord(edge, lane);\n"
             "  cudaStreamWaitEvent($stream, edge, 0);\n"
             "}";
    case Recipe::IssueKernelOfItem:
      return "// `item` counts the independent pieces of work. Kernels that share data have the same.\n"
             "kernel<<<grid, block, shared_bytes, lanes[item % kLanes]>>>(device);";
    case Recipe::Chunks:
      return "// Each copy and kernel in their order, each with its own buffers. Pass the kernel `length` as its\n"
             "// count: it must stop there. If it strides over its data, keep its whole grid.\n"
             "for (size_t chunk = 0; chunk < $number; ++chunk) {\n"
             "  size_t first = count * chunk / $number, length = count * (chunk + 1) / $number - first;\n"
             "  cudaStream_t lane = lanes[chunk % kLanes];\n"
             "  cudaMemcpyAsync(device + first, host + first, length * sizeof *host, cudaMemcpyHostToDevice, lane);\n"
             "  kernel<<<(grid.x + $number - 1) / $number, block, shared_bytes, lane>>>(device + first);  // on "
             "`length`\n"
             "  cudaMemcpyAsync(host + first, device + first, length * sizeof *host, cudaMemcpyDeviceToHost, lane);\n"
             "}";
    case Recipe::ChunksThenDownloads:
      return "size_t length = count / kLanes;  // the last chunk takes the rest as well\n"
             "for (size_t chunk = 0, first = 0; chunk < kLanes; ++chunk, first += length) {\n"
             "  cudaMemcpyAsync(device + first, host + first, length * sizeof *host, cudaMemcpyHostToDevice, "
             "lanes[chunk]);\n"
             "  kernel<<<(grid.x + kLanes - 1) / kLanes, block, shared_bytes, lanes[chunk]>>>(device + first);\n"
             "}\n"
             "for (size_t chunk = 0, first = 0; chunk < kLanes; ++chunk, first += length)  // last: there is one "
             "engine\n"
             "  cudaMemcpyAsync(host + first, device + first, length * sizeof *host, cudaMemcpyDeviceToHost, "
             "lanes[chunk]);";
    case Recipe::SecondTarget:
      return "void* targets[2];  // `host` is targets[turn % 2], unless each round has a pinned place\n"
             "for (void*& buffer : targets) cudaMallocHost(&buffer, bytes);";
    case Recipe::KeptBuffer:
      return "// One for each host address that is copied here, so each slice of an array has its own.\n"
             "void* kept;  // swap them where the host's are swapped\n"
             "cudaMalloc(&kept, bytes);";
    case Recipe::UploadFromKept:
      return "if (changed_on_host)  // at least the first time for each\n"
             "  cudaMemcpyAsync(kept, host, bytes, cudaMemcpyHostToDevice, $stream);\n"
             "cudaMemcpyAsync(device, kept, bytes, cudaMemcpyDeviceToDevice, $stream);";
    case Recipe::KeepResult: return "cudaMemcpyAsync(kept, device, bytes, cudaMemcpyDeviceToDevice, $stream);";
    case Recipe::Prefetch:
      return "// Each managed buffer, as far as the kernels use it; `ordinal` is the GPU's number.\n"
             "// In CUDA 12 the call is cudaMemPrefetchAsync_v2.\n"
             "cudaMemPrefetchAsync(managed, bytes, {cudaMemLocationTypeDevice, ordinal}, 0, $stream);";
    case Recipe::ReadMostly:
      return "// Once it is filled. In CUDA 12: cudaMemAdvise_v2.\n"
             "cudaMemAdvise(managed, bytes, cudaMemAdviseSetReadMostly, {cudaMemLocationTypeDevice, ordinal});";
    case Recipe::KeptGraph: return "cudaGraphExec_t exec = nullptr;  // destroy it after the loop";
    case Recipe::UpdateGraph:
      return "cudaGraphExecUpdateResultInfo info;\n"
             "if (exec == nullptr || cudaGraphExecUpdate(exec, graph, &info) != cudaSuccess) {\n"
             "  cudaGetLastError();  // an update fails where the graph's shape has changed\n"
             "  if (exec != nullptr) cudaGraphExecDestroy(exec);\n"
             "  cudaGraphInstantiateWithFlags(&exec, graph, 0);\n"
             "}";
    default: return native_recipe(recipe);
  }
}

const char* driver_recipe(Recipe recipe) {
  switch (recipe) {
    case Recipe::NewStream:
      return "CUstream $stream;\n"
             "cuStreamCreate(&$stream, CU_STREAM_NON_BLOCKING);";
    case Recipe::NewEvent:
      return "CUevent $event;\n"
             "cuEventCreate(&$event, CU_EVENT_DISABLE_TIMING);";
    case Recipe::NewEventPair:
      return "CUevent $event[2];\n"
             "for (CUevent& e : $event) cuEventCreate(&e, CU_EVENT_DISABLE_TIMING);";
    case Recipe::Record:
    case Recipe::IssueRecord: return "cuEventRecord($event, $stream);";
    case Recipe::Wait:
    case Recipe::IssueWait: return "cuStreamWaitEvent($stream, $event, 0);";
    case Recipe::SyncStream:
    case Recipe::IssueSync: return "cuStreamSynchronize($stream);";
    case Recipe::SyncEvent: return "cuEventSynchronize($event);";
    case Recipe::ArgumentInMemory:
      return "// Its argument $number changes. Give the kernel a place in GPU memory to read it from:\n"
             "cuMemAlloc(&argument, sizeof value);  // one for each value that a step passes";
    case Recipe::UpdateArgument: return "cuMemcpyHtoDAsync(argument, &value, sizeof value, $stream);  // each";
    case Recipe::SecondSource:
      return "void* sources[2];  // the host fills sources[turn % 2], and the copy takes that\n"
             "for (void*& buffer : sources) cuMemHostAlloc(&buffer, bytes, 0);";
    case Recipe::PackingBuffer:
      return "char* packed;  // wait for its last upload before it is filled again\n"
             "cuMemHostAlloc((void**)&packed, total_bytes, 0);";
    case Recipe::SyncDevice: return "cuCtxSynchronize();";
    case Recipe::NonBlocking: return "cuStreamCreate(&$stream, CU_STREAM_NON_BLOCKING);";
    case Recipe::RaisePriority:
      return "int least, greatest;\n"
             "cuCtxGetStreamPriorityRange(&least, &greatest);\n"
             "cuStreamCreateWithPriority(&$stream, $flags, greatest);";
    case Recipe::LowerPriority: return "cuStreamCreateWithPriority(&$stream, $flags, 0);  // the least";
    case Recipe::ThreadStream:
      return "CUstream own = CU_STREAM_PER_THREAD;\n"
             "// Name it in each worker's launches, copies and syncs.";
    case Recipe::OneContext:
      return "CUcontext context;\n"
             "cuDevicePrimaryCtxRetain(&context, ordinal);\n"
             "cuCtxSetCurrent(context);  // in each thread, in place of cuCtxCreate";
    case Recipe::Capture:
      return "CUstream capture;\n"
             "cuStreamCreate(&capture, CU_STREAM_NON_BLOCKING);\n"
             "cuStreamBeginCapture(capture, CU_STREAM_CAPTURE_MODE_GLOBAL);\n"
             "issue(capture);  // the calls from there to $other_call, on this stream\n"
             "CUgraph graph;\n"
             "cuStreamEndCapture(capture, &graph);\n"
             "CUgraphExec exec;\n"
             "cuGraphInstantiateWithFlags(&exec, graph, 0);";
    case Recipe::CaptureBranches:
      return "CUevent edge;\n"
             "cuEventCreate(&edge, CU_EVENT_DISABLE_TIMING);\n"
             "cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);\n"
             "cuEventRecord(edge, stream);\n"
             "for (CUstream branch : others) cuStreamWaitEvent(branch, edge, 0);\n"
             "issue(stream);  // the calls from there to $other_call, as they are\n"
             "for (CUstream branch : others) {\n"
             "  cuEventRecord(edge, branch);\n"
             "  cuStreamWaitEvent(stream, edge, 0);\n"
             "}\n"
             "CUgraph graph;\n"
             "cuStreamEndCapture(stream, &graph);\n"
             "CUgraphExec exec;\n"
             "cuGraphInstantiateWithFlags(&exec, graph, 0);";
    case Recipe::LaunchGraph: return "cuGraphLaunch(exec, $stream);  // for all up to $other_call";
    case Recipe::IssueKernel:
      return "cuLaunchKernel(kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z,\n"
             "               shared_bytes, $stream, arguments, nullptr);";
    case Recipe::IssueUpload: return "cuMemcpyHtoDAsync($buffer, host, bytes, $stream);";
    case Recipe::IssueDownload: return "cuMemcpyDtoHAsync(host, $buffer, bytes, $stream);";
    case Recipe::IssueDeviceCopy: return "cuMemcpyDtoDAsync(to, from, bytes, $stream);";
    case Recipe::IssueMemset: return "cuMemsetD8Async(device, value, bytes, $stream);  // or D16 or D32, as now";
    case Recipe::SecondBuffer:
      return "CUdeviceptr $event[2];  // for each buffer: fill $event[turn % 2]; read the one filled last\n"
             "for (CUdeviceptr& buffer : $event) cuMemAlloc(&buffer, bytes);";
    case Recipe::PinSource:
      return "cuMemHostAlloc(&source, bytes, 0);  // in place of malloc, and not zeroed; or register it";
    case Recipe::PinTarget:
      return "cuMemHostAlloc(&destination, bytes, 0);  // in place of malloc, and not zeroed; or register it";
    case Recipe::UnblockUpload: return "cuMemcpyHtoDAsync(device, host, bytes, $stream);";
    case Recipe::ResultSlots:
      return "char* results;\n"
             "cuMemHostAlloc((void**)&results, count * bytes, 0);";
    case Recipe::UnblockDownload:
      return "cuMemcpyDtoHAsync(results + slot * bytes, device, bytes, $stream);\n"
             "// Read them after the iteration's last wait.";
    case Recipe::BlockInsteadOfPolling: return "cuStreamSynchronize($stream);  // or cuEventSynchronize, for an event";
    case Recipe::AllocateDevice:
      return "cuMemAlloc(&device, bytes);  // the most that it needs; one for each in use at once";
    case Recipe::AllocatePinned: return "cuMemHostAlloc(&host, bytes, 0);  // the most; one for each in use at once";
    case Recipe::AllocateManaged: return "cuMemAllocManaged(&device, bytes, CU_MEM_ATTACH_GLOBAL);  // one per stream";
    case Recipe::Register: return "cuMemHostRegister(host, bytes, 0);  // each buffer";
    case Recipe::KeepPool:
      return "CUmemoryPool pool;\n"
             "cuDeviceGetMemPool(&pool, ordinal);  // or the pool that the call names\n"
             "cuuint64_t keep = UINT64_MAX;\n"
             "cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep);";
    case Recipe::MergeUploads:
      return "// One copy of all the pieces, where the last one is now:\n"
             "cuMemcpyHtoDAsync(device, host, total_bytes, $stream);";
    case Recipe::MergeDownloads:
      return "// One copy of all the pieces, where the first one is now:\n"
             "cuMemcpyDtoHAsync(host, device, total_bytes, $stream);";
    case Recipe::MergeDeviceCopies:
      return "// One copy of all the pieces, where the last one is now:\n"
             "cuMemcpyDtoDAsync(to, from, total_bytes, $stream);";
    case Recipe::NewLanes:
      return "constexpr int kLanes = $number;\n"
             "CUstream lanes[kLanes];\n"
             "for (CUstream& lane : lanes) cuStreamCreate(&lane, CU_STREAM_NON_BLOCKING);\n"
             "CUevent edge;\n"
             "cuEventCreate(&edge, CU_EVENT_DISABLE_TIMING);";
    case Recipe::ForkLanes:
      return "cuEventRecord(edge, $stream);\n"
             "for (CUstream lane : lanes) cuStreamWaitEvent(lane, edge, 0);";
    case Recipe::JoinLanes:
      return "for (CUstream lane : lanes) {\n"
             "  cuEventRecord(edge, lane);\n"
             "  cuStreamWaitEvent($stream, edge, 0);\n"
             "}";
    case Recipe::IssueKernelOfItem:
      return "// `item` counts the independent pieces of work. Kernels that share data have the same.\n"
             "cuLaunchKernel(kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z,\n"
             "               shared_bytes, lanes[item % kLanes], arguments, nullptr);";
    case Recipe::Chunks:
      return "// Each copy and kernel in their order, each with its own buffers. Pass the kernel `length` as its\n"
             "// count: it must stop there. If it strides over its data, keep its whole grid.\n"
             "for (size_t chunk = 0; chunk < $number; ++chunk) {\n"
             "  size_t length = bytes / $number, first = chunk * length;  // whole elements; the last takes the rest\n"
             "  CUstream lane = lanes[chunk % kLanes];\n"
             "  cuMemcpyHtoDAsync(device + first, (char*)host + first, length, lane);\n"
             "  cuLaunchKernel(kernel, (grid.x + $number - 1) / $number, 1, 1, block.x, block.y, block.z,\n"
             "                 shared_bytes, lane, arguments, nullptr);  // on that chunk\n"
             "  cuMemcpyDtoHAsync((char*)host + first, device + first, length, lane);\n"
             "}";
    case Recipe::ChunksThenDownloads:
      return "size_t length = bytes / kLanes;  // whole elements; the last chunk takes the rest as well\n"
             "for (size_t chunk = 0, first = 0; chunk < kLanes; ++chunk, first += length) {\n"
             "  cuMemcpyHtoDAsync(device + first, (char*)host + first, length, lanes[chunk]);\n"
             "  cuLaunchKernel(kernel, (grid.x + kLanes - 1) / kLanes, 1, 1, block.x, block.y, block.z,\n"
             "                 shared_bytes, lanes[chunk], arguments, nullptr);  // on that chunk\n"
             "}\n"
             "for (size_t chunk = 0, first = 0; chunk < kLanes; ++chunk, first += length)  // last: there is one "
             "engine\n"
             "  cuMemcpyDtoHAsync((char*)host + first, device + first, length, lanes[chunk]);";
    case Recipe::SecondTarget:
      return "void* targets[2];  // `host` is targets[turn % 2], unless each round has a pinned place\n"
             "for (void*& buffer : targets) cuMemHostAlloc(&buffer, bytes, 0);";
    case Recipe::KeptBuffer:
      return "// One for each host address that is copied here, so each slice of an array has its own.\n"
             "CUdeviceptr kept;  // swap them where the host's are swapped\n"
             "cuMemAlloc(&kept, bytes);";
    case Recipe::UploadFromKept:
      return "if (changed_on_host) cuMemcpyHtoDAsync(kept, host, bytes, $stream);  // at least the first time for "
             "each\n"
             "cuMemcpyDtoDAsync(device, kept, bytes, $stream);";
    case Recipe::KeepResult: return "cuMemcpyDtoDAsync(kept, device, bytes, $stream);";
    case Recipe::Prefetch:
      return "// Each managed buffer, as far as the kernels use it.\n"
             "cuMemPrefetchAsync_v2(managed, bytes, {CU_MEM_LOCATION_TYPE_DEVICE, ordinal}, 0, $stream);";
    case Recipe::ReadMostly:
      return "// Once it is filled.\n"
             "cuMemAdvise_v2(managed, bytes, CU_MEM_ADVISE_SET_READ_MOSTLY, {CU_MEM_LOCATION_TYPE_DEVICE, ordinal});";
    case Recipe::KeptGraph: return "CUgraphExec exec = nullptr;  // destroy it after the loop";
    case Recipe::UpdateGraph:
      return "CUgraphExecUpdateResultInfo info;\n"
             "if (exec == nullptr || cuGraphExecUpdate(exec, graph, &info) != CUDA_SUCCESS) {\n"
             "  if (exec != nullptr) cuGraphExecDestroy(exec);  // the graph's shape has changed\n"
             "  cuGraphInstantiateWithFlags(&exec, graph, 0);\n"
             "}";
    default: return native_recipe(recipe);
  }
}

}  // namespace whywait::analysis
