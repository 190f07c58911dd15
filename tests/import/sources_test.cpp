// What holds for every source.
#include "analyzer/import/draft/names.hpp"
#include "tests/import/support.hpp"

namespace whywait::import::test {
namespace {

class EverySource : public TraceTest {};

TEST_F(EverySource, GivesTheSameModelOfOneProgram) {
  for (const std::string& file : {nsys(), native(), kineto()}) {
    SCOPED_TRACE(file);
    const Process process = read_one(file);
    EXPECT_THAT(operation_lines(process), ElementsAre("h2d 1000-2000 s13 @100", "scale(float*) 2100-3000 s14 @700"));
    EXPECT_THAT(call_lines(process), ElementsAre("cudaMemcpyAsync 100-200 s13", "cudaEventRecord 300-400 s13",
                                                 "cudaStreamWaitEvent 500-600 s14 record@300",
                                                 "cudaLaunchKernel 700-800 s14", "cudaStreamSynchronize 900-3100 s14"));
    EXPECT_THAT(range_lines(process), ElementsAre("step 0-3200"));
    EXPECT_THAT(process.warnings, IsEmpty());
    EXPECT_TRUE(process.complete);
    EXPECT_EQ(process.identity.pid, 5);
    EXPECT_EQ(process.ops.bytes[OpId(0)], 4096);
    EXPECT_EQ(process.ops.memory[OpId(0)], model::MemoryKind::Pinned);
    EXPECT_EQ(process.launches.at(process.ops.launch[OpId(1)]), (model::Launch{{64, 2, 1}, {256, 1, 1}, 32, 4112}));
    ASSERT_EQ(process.devices.size(), 1);
    EXPECT_EQ(process.devices[0].name, "Test GPU");
    EXPECT_EQ(process.devices[0].sm_count, 108);
  }
}

TEST_F(EverySource, IsToldByContentNotByName) {
  EXPECT_EQ(read_one(nsys("", "a.json.gz")).identity.source, model::Source::Nsys);
  EXPECT_EQ(read_one(native("", "b")).identity.source, model::Source::Native);
  EXPECT_EQ(read_one(write("c.sqlite", gzipped(kineto_document(kKinetoEvents)))).identity.source,
            model::Source::Kineto);
}

TEST_F(EverySource, LeavesItsDirectoryAsItWas) {
  const Lines files = {nsys(), native(), kineto()};
  const auto before = listing();
  for (const auto permissions : {std::filesystem::perms::owner_all, std::filesystem::perms(0555)}) {
    std::filesystem::permissions(directory, permissions);
    const auto modified = std::filesystem::last_write_time(directory);
    for (const std::string& file : files) EXPECT_EQ(read_one(file).ops.size(), 2);
    EXPECT_EQ(find_traces(directory).runs.size(), 3);
    EXPECT_EQ(std::filesystem::last_write_time(directory), modified);
    EXPECT_EQ(listing(), before);
  }
}

TEST_F(EverySource, ReportsRisingProgress) {
  const std::string file = nsys(R"(WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 140000)
      INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME (start, end, nameId) SELECT 5000 + i, 5000 + i, 6 FROM n)");
  std::vector<double> shares;
  read_trace(file, [&](double share) { shares.push_back(share); });
  EXPECT_THAT(shares, ElementsAre(::testing::DoubleNear(0.47, 0.01), ::testing::DoubleNear(0.94, 0.01), 1));
}

TEST(ApiNames, AreClassifiedAlikeInRuntimeAndDriver) {
  using enum model::ApiKind;
  const std::pair<std::optional<model::ApiKind>, Lines> expected[] = {
      {Launch, {"cudaLaunchKernelExC_v11060", "cuLaunchKernel_ptsz", "cuLaunchCooperativeKernel"}},
      {GraphLaunch, {"cudaGraphLaunch_v10000", "cuGraphLaunch", "cuGraphLaunchWithArguments"}},
      {Copy, {"cudaMemcpy_ptds_v7000", "cuMemcpyDtoH_v2", "cudaMemcpyToSymbol", "cudaMemcpyPeer"}},
      {CopyAsync, {"cuMemcpyHtoDAsync_v2_ptsz", "cudaMemcpy2DAsync", "cudaMemcpyBatchAsync"}},
      {Memset, {"cudaMemset", "cuMemsetD32Async"}},
      {EventRecord, {"cudaEventRecordWithFlags", "cuEventRecord"}},
      {DeviceSync, {"cudaDeviceSynchronize", "cuCtxSynchronize_v2", "cudaExecutionCtxSynchronize_v13010"}},
      {Alloc, {"cudaMallocHost", "cuMemAlloc_v2", "cudaHostRegister", "cuMemCreate"}},
      {Free, {"cudaFreeHost", "cuMemFree_v2", "cudaHostUnregister", "cudaMemPoolDestroy"}},
      {PoolAlloc, {"cudaMallocAsync", "cuMemAllocFromPoolAsync"}},
      {PoolFree, {"cudaFreeAsync", "cuMemFreeAsync"}},
      {ModuleLoad, {"cuModuleLoadDataEx", "cuLibraryLoadData", "cuLinkComplete"}},
      {Setup, {"cudaStreamCreateWithPriority", "cuCtxDestroy_v2", "cudaGraphInstantiate", "cudaGraphAddMemcpyNode"}},
      {HostCallback, {"cudaLaunchHostFunc", "cuStreamAddCallback"}},
      {Prefetch, {"cudaMemPrefetchAsync", "cuMemDiscardAndPrefetchBatchAsync"}},
      {HiddenStreamWork, {"cuStreamWaitValue32_v2", "cudaExecutionCtxWaitEvent", "cudaGraphicsMapResources"}},
      {Mpi, {"MPI_Sendrecv"}},
      {Other, {"cuProfilerStart", "cudaSomethingNew"}},
      {std::nullopt, {"cudaGetLastError", "cuModuleGetLoadingMode", "cudaStreamIsCapturing", "cuGraphGetNodes"}},
  };
  for (const auto& [kind, names] : expected) {
    for (const std::string& name : names) EXPECT_EQ(api_kind_of(plain_api_name(name)), kind) << name;
  }
}

TEST(RangeNames, LoseOnlyTheirCounters) {
  EXPECT_EQ(plain_range_name("ProfilerStep#13"), "ProfilerStep");
  EXPECT_EQ(plain_range_name("aten::mul, seq = 4, op_id = 9, sizes = [[1]]"), "aten::mul");
  for (const char* name : {"Optimizer.step#SGD.step", "layer 12", "#12", "C#", "12"}) {
    EXPECT_EQ(plain_range_name(name), name);
  }
}

TEST(Texts, KeepUtf8AndSpellOutOtherBytes) {
  EXPECT_EQ(as_valid_utf8("größe 步 \xf0\x9f\x98\x80"), "größe 步 \xf0\x9f\x98\x80");
  EXPECT_EQ(as_valid_utf8("caf\xe9 \xc0\xaf \xed\xa0\x80 \xe6\xad"), R"(caf\xe9 \xc0\xaf \xed\xa0\x80 \xe6\xad)");
}

}  // namespace
}  // namespace whywait::import::test
