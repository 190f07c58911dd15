#pragma once

#include "analyzer/analysis/result/cause.hpp"

namespace whywait::analysis {

struct MpiCall {
  CallId first_piece = kNone, last_piece = kNone;
  Interval when;
};

/// Joins the pieces into which the model cuts an MPI call around the CUDA calls inside it.
std::vector<MpiCall> whole_mpi_calls(const model::Process& process, IdRange<CallId> among);

}  // namespace whywait::analysis
