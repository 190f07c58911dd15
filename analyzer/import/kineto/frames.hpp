#pragma once

#include "analyzer/import/draft/draft.hpp"

/// Which of Kineto's events become frames of stacks.
namespace whywait::import::kineto {

/// A built-in method's name holds the address of its object: "<built-in method item of Tensor object at 0x7f3c>".
std::string_view without_address(std::string_view name);

/// From "train.py(12): step", or without a file from a built-in function that blocks or reads a tensor. Nothing for
/// other built-in functions and for a module's marker.
std::optional<model::Frame> python_frame(Draft& draft, std::string_view name);

/// Whether PyTorch itself made the annotation, to say what it is doing.
bool is_pytorchs_annotation(std::string_view name);

}  // namespace whywait::import::kineto
