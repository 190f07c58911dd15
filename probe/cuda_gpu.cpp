#include "probe/cuda_gpu.hpp"

namespace whywait::probe {

CudaGpu::Buffers::Buffers() : pageable(kLargestCopy, 1) {
  WHYWAIT_CU(cuMemAlloc, &device, kLargestCopy);
  WHYWAIT_CU(cuMemAllocHost, &pinned, kLargestCopy);
}

CudaGpu::CudaGpu(int ordinal) : context_(ordinal) {
  for (int stream = 0; stream <= kUrgentStream; ++stream) {
    streams_.push_back(Context::new_stream(stream == kUrgentStream));
  }
}

void CudaGpu::issue(const Step& step) {
  CUstream stream = streams_[step.stream];
  Buffers& buffers = step.work == Step::Work::Upload ? up_ : down_;
  void* host = step.pinned ? buffers.pinned : buffers.pageable.data();
  switch (step.work) {
    case Step::Work::Kernel: context_.launch(stream, step.block_ns, step.waves); break;
    case Step::Work::Upload: WHYWAIT_CU(cuMemcpyHtoDAsync, buffers.device, host, step.bytes, stream); break;
    case Step::Work::Download: WHYWAIT_CU(cuMemcpyDtoHAsync, host, buffers.device, step.bytes, stream); break;
  }
}

double CudaGpu::time(const std::vector<Step>& steps, int awaited) {
  const double start = host_clock_ns();
  for (const Step& step : steps) issue(step);
  if (awaited == kAllStreams) {
    WHYWAIT_CU(cuCtxSynchronize);
  } else {
    WHYWAIT_CU(cuStreamSynchronize, streams_[awaited]);
  }
  const double elapsed = host_clock_ns() - start;
  WHYWAIT_CU(cuCtxSynchronize);
  return elapsed;
}

}  // namespace whywait::probe
