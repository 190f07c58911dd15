#pragma once

#include <cuda.h>

#include <string_view>

#include "injector/events/given.hpp"
#include "injector/memory/parameters.hpp"

/// Reads what work is given. This happens only once the driver has accepted the call, and so has read the same bytes:
/// no pointer is followed that it did not follow.
namespace whywait::injector {

/// False if it cannot tell.
using GivenReader = bool (*)(Parameters, Given&);

/// For a driver's launch, copy, memset or free, named with its version. Null for any other call.
GivenReader given_reader(std::string_view name);

bool read_arguments(CUfunction kernel, void** arguments, void** extra, Given& given);
/// A handle may stand for another kernel from now on.
void forget_layouts();

bool read_node(CUgraphNode node, trace::NodeKind kind, Given& given);

}  // namespace whywait::injector
