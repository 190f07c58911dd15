// A server with one library of GPU code per model. CUDA loads code lazily, so the first request to each model pays
// for loading it, and here every step is a first request. Driver API.
//
//     module_load slow|fixed                          the fix is to warm each model up
//     CUDA_MODULE_LOADING=EAGER module_load slow      or to load eagerly
#include <string>

#include "samples/common/driver.hpp"

using namespace sample;

int main(int argc, char** argv) {
  constexpr int kCount = kWordsPerMiB / 4;
  constexpr size_t kBytes = kCount * sizeof(Word);
  constexpr int kRounds = 600;

  Run run(argc, argv, "[table=N]");
  use_primary_context();
  CUstream stream = new_stream();
  const Word* request = pinned_words(kCount);
  Word* reply = pinned_words(kCount);
  const CUdeviceptr device = device_words(kCount);

  std::vector<CUkernel> models(run.steps());
  std::vector<std::string> sources(run.steps());
  for (int i = 0; i < run.steps(); ++i) {
    // Each model's code has a table of its own.
    const int table_bytes = run.number("table", 1) << 20;
    sources[i] =
        kTransformPtx + (".visible .global .b8 table" + std::to_string(i)) + "[" + std::to_string(table_bytes) + "];";
    CUkernel& model = models[i];
    CUlibrary library = nullptr;
    CHECK(cuLibraryLoadData(&library, sources[i].c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
    CHECK(cuLibraryGetKernel(&model, library, "transform"));
    CUfunction loaded = nullptr;
    if (run.fixed()) CHECK(cuKernelGetFunction(&loaded, model));
  }

  while (run.next_step()) {
    auto* model = reinterpret_cast<CUfunction>(models[run.step()]);
    Arguments arguments{device, kCount, kRounds, static_cast<Word>(run.step())};
    CHECK(cuMemcpyHtoDAsync(device, request, kBytes, stream));
    CHECK(cuLaunchKernel(model, kFewBlocks, 1, 1, kThreads, 1, 1, 0, stream, arguments.list, {}));  // SLOW: loads
    CHECK(cuMemcpyDtoHAsync(reply, device, kBytes, stream));
    CHECK(cuStreamSynchronize(stream));
  }
  return run.finish(spot_check(reply, kCount, [&](int i) { return mix(i + run.step(), kRounds); }));
}
