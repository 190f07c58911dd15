#pragma once

#include <span>

#include "analyzer/model/process.hpp"
#include "analyzer/symbols/owners.hpp"

namespace whywait::symbols {

/// `inner` holds the owners of the stack's frames between CUDA and the user's, innermost first.
model::Caller find_caller(const model::Process& process, const model::Stack& stack, std::span<const Owner> inner);

}  // namespace whywait::symbols
