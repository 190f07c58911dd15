#include "injector/sampler/cpus.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "trace/processes.hpp"

namespace whywait::injector::sampler {
namespace {

std::optional<int> quota_of_group(const std::string& directory) {
  std::string text = trace::read_small_file(directory + "/cpu.max");
  if (text.empty()) {
    text = trace::read_small_file(directory + "/cpu.cfs_quota_us") +
           trace::read_small_file(directory + "/cpu.cfs_period_us");
  }
  long quota = 0;
  long period = 0;
  if (std::sscanf(text.c_str(), "%ld %ld", &quota, &period) != 2 || quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>((quota + period - 1) / period);
}

}  // namespace

std::optional<int> cpu_quota(std::string_view membership, const std::string& mount) {
  std::optional<int> tightest;
  while (!membership.empty()) {
    // NUMBER:CONTROLLERS:PATH, with no controllers in version 2.
    std::string_view line = membership.substr(0, membership.find('\n'));
    membership.remove_prefix(std::min(line.size() + 1, membership.size()));
    line.remove_prefix(line.find(':') + 1);
    const std::string controllers(line.substr(0, line.find(':')));
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const std::string root = controllers.empty() ? mount : mount + "/cpu";
    // A container may see only the end of its path, as the root.
    for (std::string path = std::string(line.substr(line.find(':') + 1)) + "/"; path.starts_with('/');) {
      path.erase(path.rfind('/'));
      if (const auto quota = quota_of_group(root + path)) tightest = std::min(*quota, tightest.value_or(*quota));
    }
  }
  return tightest;
}

int usable_cpus() {
  std::array<cpu_set_t, 8> allowed{};
  const int count = sched_getaffinity(getpid(), sizeof allowed, allowed.data()) == 0
                        ? CPU_COUNT_S(sizeof allowed, allowed.data())
                        : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  return std::min(count, cpu_quota(trace::read_small_file("/proc/self/cgroup"), "/sys/fs/cgroup").value_or(count));
}

}  // namespace whywait::injector::sampler
