#pragma once

#include <span>

#include "analyzer/model/process.hpp"
#include "analyzer/symbols/owners.hpp"

namespace whywait::symbols {

/// Through what the user's code reaches CUDA, which decides what the user can change about the call.
struct Caller {
  model::Dialect dialect = model::Dialect::Cuda;
  model::Library library = model::Library::None;
};

/// `inner` holds the owners of the stack's frames between CUDA and the user's, innermost first.
Caller find_caller(const model::Process& process, const model::Stack& stack, std::span<const Owner> inner);

}  // namespace whywait::symbols
