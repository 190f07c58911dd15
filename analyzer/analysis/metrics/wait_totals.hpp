#pragma once

#include "analyzer/analysis/analyze.hpp"
#include "analyzer/analysis/window/window.hpp"

namespace whywait::analysis {

/// Fills in the device's stalls and held time by cause, and the worst of both.
void total_waits(const Graph& graph, const Window& window, DeviceResult& device, Detail* detail);

/// Who held up the waiter: "interior (halo.cu:48)", "host work between a.cu:7 and a.cu:9".
std::string describe_blocker(const Graph& graph, Cause cause, const SeenWait& seen);

/// "host work in "load", between cudaMemcpy (a.cu:7) and step (a.cu:9)", for the pause that `call` ends.
std::string describe_host_work(const Graph& graph, CallId call);

/// Equal for waits that are described alike: by their call, or by the host code that ran before it.
std::uint64_t place_key(const Graph& graph, Cause cause, CallId call);

}  // namespace whywait::analysis
