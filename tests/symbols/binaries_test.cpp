#include <sys/stat.h>

#include <thread>

#include "tests/symbols/recorded.hpp"

namespace whywait::symbols_test {
namespace {

using symbols::find_sites;
using HostProgram = testing::TestWithParam<const char*>;
using Kernels = testing::TestWithParam<const char*>;
using Binaries = InDirectory;

TEST_P(HostProgram, HasEachCallAtItsLine) {
  Recorded recorded(kBuilt / GetParam());
  find_sites(recorded.process, {});
  recorded.expect_lines_in("host.cpp");
}
INSTANTIATE_TEST_SUITE_P(Built, HostProgram,
                         testing::Values("host_O0", "host_O2", "host_g1", "host_dwarf4", "host_split", "host_no_id"));

TEST_P(Kernels, AreAtTheLinesThatLaunchThem) {
  if (!exists(kBuilt / GetParam())) GTEST_SKIP() << "built without nvcc";
  Recorded recorded(kBuilt / GetParam());
  find_sites(recorded.process, {});
  EXPECT_EQ(recorded.calls.size(), 9);
  recorded.expect_lines_in("launch.cu");
  for (const model::Site& site : recorded.process.sites) EXPECT_EQ(recorded.text(site.library.function), "");
}
INSTANTIATE_TEST_SUITE_P(Built, Kernels, testing::Values("launch_O0", "launch_O2"));

TEST(Thrust, IsTheLibraryAndItsCallerTheUser) {
  if (!exists(kBuilt / "thrust")) GTEST_SKIP() << "built without nvcc";
  Recorded recorded(kBuilt / "thrust");
  find_sites(recorded.process, {});
  recorded.expect_lines_in("thrust.cu");
  ASSERT_EQ(recorded.calls.back().api, "cudaFree");
  EXPECT_THAT(recorded.text(recorded.process.sites.back().library.function),
              testing::MatchesRegex("thrust::system::.*do_deallocate"));
}

TEST(WithoutDebugInformation, SitesHaveFunctionAndModuleAndAHint) {
  if (!exists(kBuilt / "launch_no_debug")) GTEST_SKIP() << "built without nvcc";
  Recorded recorded(kBuilt / "launch_no_debug");
  find_sites(recorded.process, {});
  recorded.expect_no_lines("Add -g");
  for (std::size_t call = 0; call < recorded.calls.size(); ++call) {
    const model::Frame& user = recorded.process.sites[call].user;
    EXPECT_EQ(recorded.text(user.function), recorded.calls[call].function);
    EXPECT_EQ(recorded.process.modules.at(user.module).path, kBuilt / "launch_no_debug");
  }
}

TEST_F(Binaries, RebuiltOnesAreNotUsed) {
  install("host_O2");
  Recorded recorded(program_);
  install("host_dwarf4");
  find_sites(recorded.process, {});
  recorded.expect_no_lines("has been rebuilt");
}

TEST_F(Binaries, WithoutABuildIdAreNotUsedOnceTouchedOrElsewhere) {
  install("host_no_id");
  Recorded elsewhere(program_);
  elsewhere.process.identity.host = "another";
  find_sites(elsewhere.process, {});
  elsewhere.expect_no_lines("--build-id");

  Recorded touched(program_);
  *touched.process.origin_ns -= 60'000'000'000;
  find_sites(touched.process, {});
  touched.expect_no_lines("--build-id");
}

TEST_F(Binaries, MissingOnesPointToResolve) {
  install("host_O2");
  Recorded recorded(program_);
  fs::remove(program_);
  mkfifo(program_.c_str(), 0600);  // Opening it would wait forever.
  find_sites(recorded.process, {});
  recorded.expect_no_lines("whywait resolve");
}

TEST_F(Binaries, AreFoundBesideTheTrace) {
  install("host_O2");
  Recorded recorded(program_);
  fs::create_directory(directory_ / "traces");
  fs::rename(program_, directory_ / "traces/program");
  recorded.process.identity.path = directory_ / "traces/run.sqlite";
  find_sites(recorded.process, {});
  recorded.expect_lines_in("host.cpp");
}

TEST_F(Binaries, MayHaveASeparateDebugFile) {
  install("host_O2");
  const std::string split = "cd '" + directory_.string() + "' && objcopy --only-keep-debug program program.debug && " +
                            "objcopy --strip-all --add-gnu-debuglink=program.debug program";
  ASSERT_EQ(std::system(split.c_str()), 0);
  Recorded recorded(program_);
  find_sites(recorded.process, {});
  recorded.expect_lines_in("host.cpp");
}

TEST_F(Binaries, StrippedOnesGiveOnlyTheModule) {
  install("host_O2");
  ASSERT_EQ(std::system(("strip '" + program_.string() + "'").c_str()), 0);
  Recorded recorded(program_);
  find_sites(recorded.process, {});
  recorded.expect_no_lines("do not strip");
  EXPECT_EQ(recorded.process.modules.at(recorded.process.sites[0].user.module).path, program_);
}

TEST(Ranks, MayBeResolvedAtOnce) {
  std::vector<Recorded> ranks;
  ranks.reserve(4);
  for (int rank = 0; rank < 4; ++rank) ranks.emplace_back(kBuilt / "host_O2");
  std::vector<std::jthread> threads;
  threads.reserve(ranks.size());
  for (Recorded& rank : ranks) threads.emplace_back([&] { find_sites(rank.process, {}); });
  threads.clear();
  for (const Recorded& rank : ranks) rank.expect_lines_in("host.cpp");
}

}  // namespace
}  // namespace whywait::symbols_test
