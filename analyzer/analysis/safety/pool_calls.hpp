#pragma once

#include <optional>

#include "analyzer/analysis/program/program.hpp"

namespace whywait::analysis {

/// The buffer that a step allocates or frees in stream order; null for any other step, or if it was not recorded.
const model::Use* pooled_by(const Graph& graph, const Step& step);

/// A copy in which those steps have work on their streams, so that they take part in its orderings as writes of their
/// buffers. Nothing if there are none.
std::optional<Program> with_pool_work(const Graph& graph, const Program& program);

}  // namespace whywait::analysis
