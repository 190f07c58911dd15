#pragma once

#include <string_view>

#include "analyzer/model/host.hpp"

/// What a thread is doing, told from the function that it is in.
namespace whywait::import {

/// One of Python's functions that are written in C.
struct BuiltIn {
  std::string_view function;
  std::string_view type;  // Empty unless it is a method.
};

/// From "<built-in function sleep>" or "<built-in method acquire of _thread.lock object>". Any other name is taken
/// whole.
BuiltIn parse_built_in(std::string_view name);
model::HostState state_in_built_in(BuiltIn built_in);

/// For a function of the C library that took long enough to be traced.
model::HostState state_in_c_function(std::string_view function);

}  // namespace whywait::import
