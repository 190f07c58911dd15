#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// NVTX ranges. Until CUDA starts they are only kept track of, so that those still open then are recorded whole.
namespace whywait::injector {

/// Lives forever; null is the default domain.
using Domain = const std::string*;

/// Both return the level of the range among those of its thread and domain, or -1.
int push_range(Domain domain, std::string_view name);
int pop_range(Domain domain);

std::uint64_t start_range(Domain domain, std::string_view name);
void end_range(std::uint64_t id);

void add_mark(Domain domain, std::string_view name);

}  // namespace whywait::injector
