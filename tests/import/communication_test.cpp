#include "analyzer/model/communication.hpp"

#include "tests/import/support.hpp"

namespace whywait::import::test {
namespace {

using CommunicationImport = TraceTest;

TEST(CommunicationKernels, AreKnownByTheirFunctionsAlone) {
  const std::pair<const char*, const char*> kernels[] = {
      {"ncclDevKernel_AllGather_RING_LL(ncclDevKernelArgsStorage<4096ul>)", "nccl"},
      {"void (anonymous namespace)::multimem_all_reduce_kernel<c10::BFloat16, 16>(c10::BFloat16*)", "symmetric_memory"},
      {"void c10d::symmetric_memory::barrier_kernel(unsigned int**, int)", "symmetric_memory"},
      {"void barrier_on_stream_kernel_threadgroup<(threadgroup_t)2>(int, int)", "nvshmem"},
      {"void deep_ep::internode::dispatch<false, 8>(int4*)", "deepep"},
      {"void vllm::cross_device_reduce_1stage<half, 2>(vllm::RankData*)", "vllm"},
      {"void tensorrt_llm::kernels::twoShotAllReduceKernel<half, 8>(AllReduceParams)", "tensorrt_llm"},
      {"void fluid::dispatch<float>(float*)", ""},
      {"barrier_kernel(int*)", ""},
      {"void scale<deep_ep::combine_t>(ncclComm*)", ""},
      {"void at::native::reduce_kernel<512, 1>(ReduceOp)", ""}};
  for (const auto& [kernel, library] : kernels) EXPECT_EQ(model::communication_library(kernel), library) << kernel;
}

TEST(BusBytes, AreCountedAsNcclsTestsDo) {
  using model::Pattern;
  const auto of = [](Pattern pattern) { return model::bus_bytes({.pattern = pattern, .ranks = 4, .bytes = 1000}); };
  EXPECT_EQ(of(Pattern::AllReduce), 1500);
  EXPECT_EQ(of(Pattern::AllGather), 3000);
  EXPECT_EQ(of(Pattern::ReduceScatter), 3000);
  EXPECT_EQ(of(Pattern::Broadcast), 1000);
  EXPECT_EQ(model::bus_bytes({.bytes = 1000}), std::nullopt);
}

TEST_F(CommunicationImport, AUsersWordNamesFunctionsAndNotTheirArguments) {
  Process process = read_one(native());
  const auto collectives = [&](const std::string& word) {
    model::mark_communication(process, {&word, 1});
    return std::count(process.ops.kind.begin(), process.ops.kind.end(), model::OpKind::Collective);
  };
  EXPECT_EQ(collectives("float"), 0);
  EXPECT_EQ(collectives("scal"), 1);
}

TEST_F(CommunicationImport, NsightSystemsHasNcclsPayloads) {
  // Made up after the export's schema: a header of four words, the communicator 0x2a, and 4,096 bytes.
  const Process process = read_one(nsys(R"sql(
    UPDATE StringIds SET value = 'ncclDevKernel_AllReduce_Sum_f32_RING_LL' WHERE id = 7;
    INSERT INTO StringIds VALUES (8, 'ncclAllReduce');
    CREATE TABLE NVTX_PAYLOAD_SCHEMA_ENTRIES (schemaId, name, offset);
    INSERT INTO NVTX_PAYLOAD_SCHEMA_ENTRIES VALUES (3, 'NCCL communicator ID', 0), (3, 'Message size [bytes]', 8);
    ALTER TABLE NVTX_EVENTS ADD binaryData;
    INSERT INTO NVTX_EVENTS (start, end, textId, domainId, binaryData) VALUES (650, 805, 8, 1,
      x'01000000000000000300000000000000100000000000000000000000000000002a000000000000000010000000000000');)sql"));
  ASSERT_EQ(process.messages.size(), 1);
  EXPECT_EQ(process.messages[0].communicator, 0x2a);
  EXPECT_EQ(process.messages[0].bytes, 4096);
  EXPECT_EQ(process.ops.start[process.messages[0].kernel], 2100);
}

TEST_F(CommunicationImport, ALoopOnMpiTestIsOneWait) {
  const auto calls_with = [&](const std::string& second_start, const std::string& name) {
    const Process process = read_one(native(
        "INSERT INTO apis (id, name) VALUES (9, 'MPI_Test'); UPDATE process SET value = 9000000 WHERE key = "
        "'last_write_ns'; UPDATE captures SET end_ns = 9000000; INSERT INTO calls (start_ns, duration_ns, thread, api, "
        "result) VALUES (4000, 100, 1, 9, 600), (" +
            second_start + ", 100, 1, 9, 0);",
        name));
    Lines lines = call_lines(process);
    std::erase_if(lines, [](const std::string& line) { return !line.starts_with("MPI_Test"); });
    return lines;
  };
  EXPECT_THAT(calls_with("9000", "loop.sqlite"), ElementsAre(HasSubstr("4000-9100")));
  EXPECT_THAT(calls_with("2000000", "work.sqlite"), ElementsAre(HasSubstr("4000-4100"), HasSubstr("2000000-2000100")));
}

}  // namespace
}  // namespace whywait::import::test
