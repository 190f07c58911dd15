#pragma once

#include "analyzer/analysis/program/program.hpp"

/// What PyTorch's operators and kernels are for, told from their names.
namespace whywait::analysis {

/// An operator that waits for the GPU though its user asked for no result, and that has a form which does not.
enum class HiddenSync : std::uint8_t { None, Scalar, Element, Indices, Mask, Branch, Repeats, Counts, Linalg };

/// `copy` is the first step of the statement that waits.
HiddenSync hidden_sync_of(const Graph& graph, const Program& program, StepId copy);

/// Whether a compiler would merge the kernel with its neighbours.
bool is_fusable(const model::Process& process, OpId op);

/// The pageable uploads that follow a step before any kernel does, as those of a batch do.
std::vector<StepId> uploads_after(const Program& program, StepId step);

}  // namespace whywait::analysis
