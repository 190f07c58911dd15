#include "injector/sampler/cpus.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace whywait::stacks_test {
namespace {

class CpuQuota : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(mount_); }

  void write(const std::string& file, const char* text) const {
    std::filesystem::create_directories((mount_ / file).parent_path());
    std::ofstream(mount_ / file) << text;
  }
  std::optional<int> quota(const char* membership) const { return injector::sampler::cpu_quota(membership, mount_); }

 private:
  const std::filesystem::path mount_ = testing::TempDir() + "whywait-cgroup-" + std::to_string(getpid());
};

TEST_F(CpuQuota, IsTheTightestAboveTheProcessRoundedUp) {
  write("job/cpu.max", "250000 100000\n");
  write("job/step/cpu.max", "800000 100000\n");
  write("job/step/task/cpu.max", "max 100000\n");
  EXPECT_EQ(quota("0::/job/step/task\n"), 3);
  EXPECT_EQ(quota("0::/other\n"), std::nullopt);
}

TEST_F(CpuQuota, IsFoundAtAContainersRootInVersionOne) {
  write("cpu/cpu.cfs_quota_us", "400000\n");
  write("cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(quota("5:cpuset:/docker/abc\n4:cpu,cpuacct:/docker/abc\n"), 4);
  EXPECT_EQ(quota("5:cpuset:/docker/abc\n"), std::nullopt);
  write("cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(quota("4:cpu,cpuacct:/docker/abc\n"), std::nullopt);
}

}  // namespace
}  // namespace whywait::stacks_test
