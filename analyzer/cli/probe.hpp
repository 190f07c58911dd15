#pragma once

namespace whywait::cli {

/// Replaces this process with the probe, which is an executable of its own because it needs CUDA's headers to build.
[[noreturn]] void become_probe(const char* output_format, int device);

/// Has the probe measure and save the tracer's cost, unless that was tried before for this host and these GPUs.
/// A trace is useful without it, so failure is silent here.
void measure_tracer_cost_once() noexcept;

}  // namespace whywait::cli
