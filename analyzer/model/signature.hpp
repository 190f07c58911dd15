#pragma once

#include <optional>
#include <string_view>

#include "analyzer/model/buffers.hpp"

namespace whywait::model {

struct Parameter {
  std::string_view type;
  bool is_pointer = false;
  bool is_struct = false;  // Passed by value, so it may hide pointers and have padding.
  Access access = Access::Unsure;
  Pointee pointee = Pointee::Data;
};

/// From a demangled name, into which they point. Nothing if it has no list of parameters, as with extern "C".
std::optional<std::vector<Parameter>> parameters_of(std::string_view kernel);

}  // namespace whywait::model
