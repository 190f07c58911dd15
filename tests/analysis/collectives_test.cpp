// Fixes for NCCL's collectives, in simulated programs whose buffers are known.
#include <gmock/gmock.h>

#include "tests/analysis/programs.hpp"

namespace whywait::testing {
namespace {

class NcclProgram {
 public:
  static constexpr int kNcclLine = 1;

  model::BufferId buffer() { return gpu.buffer(50); }

  void kernel(int line, const std::string& name, Time length, std::initializer_list<model::BufferId> buffers) {
    std::vector<model::Use> uses;
    for (const model::BufferId each : buffers) uses.push_back(gpu.at(each, model::Access::Unsure));
    gpu.give(gpu.kernel(line, stream, name, length), uses);
  }
  void all_reduce(model::BufferId data, Time length) {
    kernel(kNcclLine, "ncclDevKernel_AllReduce_Sum_f32_RING_LL", length, {data});
  }

  analysis::Result analyzed() {
    model::Process process = gpu.finish();
    for (model::Site& site : process.sites) site.user_depth = 0;
    process.sites[kNcclLine].made_by = model::Library::Nccl;
    for (const OpId op : process.ops.ids()) {
      if (process.ops.kind[op] == model::OpKind::Collective)
        process.messages.push_back({.communicator = 1, .ranks = 2, .bytes = 256, .kernel = op});
    }
    return analysis::analyze(process, {{"step"}});
  }

  SimulatedGpu gpu;
  const StreamId stream = gpu.stream();
};

analysis::Result small_all_reduces(bool each_needs_the_last) {
  NcclProgram program;
  std::vector<model::BufferId> buffers(17);
  for (model::BufferId& buffer : buffers) buffer = program.buffer();
  program.gpu.steps(5, [&](int) {
    for (std::size_t at = 1; at < buffers.size(); ++at) {
      program.kernel(2, "elementwise_kernel", 5 * kUs, {buffers[at], buffers[at - (each_needs_the_last ? 1 : 0)]});
      program.all_reduce(buffers[at], 100 * kUs);
    }
  });
  return program.analyzed();
}

TEST(Collectives, SmallOnesAreGrouped) {
  const analysis::Finding finding = small_all_reduces(false).findings.at(0);
  EXPECT_EQ(finding.kind, "bucket_collectives");
  EXPECT_THAT(finding.change, ::testing::HasSubstr("ncclGroupStart"));
  EXPECT_NEAR(finding.gain_ns, 5 * 15 * 100 * kUs, 500 * kUs);
  EXPECT_TRUE(finding.upper_bound);
}

TEST(Collectives, OneThatNeedsTheLastSumIsNotGrouped) {
  const analysis::Result result = small_all_reduces(true);
  EXPECT_THAT(result.findings, ::testing::IsEmpty());
  EXPECT_THAT(result.dismissed, ::testing::Contains(::testing::Field(&analysis::Dismissed::reason,
                                                                     ::testing::HasSubstr("cannot be one"))));
}

analysis::Result kernel_after_all_reduce(bool reads_the_sum) {
  NcclProgram program;
  const model::BufferId sums = program.buffer(), other = program.buffer();
  program.gpu.steps(5, [&](int) {
    program.all_reduce(sums, kMs);
    program.kernel(2, "multiply", 2 * kMs, {reads_the_sum ? sums : other});
    program.kernel(3, "apply", 100 * kUs, {sums, other});
  });
  return program.analyzed();
}

TEST(Collectives, TheWaitMovesToTheFirstKernelThatIsGivenTheSum) {
  const analysis::Finding finding = kernel_after_all_reduce(false).findings.at(0);
  EXPECT_EQ(finding.kind, "wait_later");
  EXPECT_THAT(finding.diagnosis, ::testing::HasSubstr("app.cu:3"));
  EXPECT_NEAR(finding.gain_ns, 5 * kMs, 250 * kUs);
  EXPECT_THAT(kernel_after_all_reduce(true).findings, ::testing::IsEmpty());
}

}  // namespace
}  // namespace whywait::testing
