#pragma once

#include "tests/analysis/simulated_gpu.hpp"

namespace whywait::testing {

/// Any calls on any of four streams and two threads, the same in each step.
SimulatedGpu random_program(std::uint32_t seed);

/// As people write them: each step sends chunks through the same few calls, on streams in turn, with some mistakes.
SimulatedGpu random_pipeline(std::uint32_t seed);

}  // namespace whywait::testing
