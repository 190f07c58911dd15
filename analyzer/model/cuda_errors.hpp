#pragma once

#include <cstdint>
#include <string>

namespace whywait::model {

/// What a CUDA call returned. The runtime and the driver share these numbers.
using ErrorCode = std::uint16_t;

/// Not success, and not one of the answers that programs ask for or pass over, such as a query's "not ready".
bool is_failure(ErrorCode code);
/// A fault on the GPU: its context is lost, and every later call returns the same.
bool is_sticky(ErrorCode code);
/// The runtime's name: "cudaErrorIllegalAddress".
std::string error_name(ErrorCode code);

}  // namespace whywait::model
