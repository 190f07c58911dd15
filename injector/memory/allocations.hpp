#pragma once

#include <string_view>

#include "injector/memory/parameters.hpp"
#include "injector/stacks/stacks.hpp"

/// The driver's calls that make, share or end allocations, as entries in the ledger.
namespace whywait::injector {

struct AllocatingCall {
  std::string_view name;  // With its version, since the first ones took 32-bit sizes.
  void (*on_enter)(Parameters) = nullptr;
  void (*on_success)(Parameters, stacks::StackId) = nullptr;
};

/// Null for any other call.
const AllocatingCall* allocating_call(std::string_view name);

}  // namespace whywait::injector
