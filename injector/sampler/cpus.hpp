#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace whywait::injector::sampler {

/// How many CPUs the process can use at once: its main thread's affinity, limited by its quota.
int usable_cpus();

/// The tightest quota, rounded up, of the control groups in `membership` (the text of /proc/PID/cgroup) and above.
std::optional<int> cpu_quota(std::string_view membership, const std::string& mount);

}  // namespace whywait::injector::sampler
