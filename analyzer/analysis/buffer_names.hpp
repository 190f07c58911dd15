#pragma once

#include "analyzer/analysis/result/place.hpp"

namespace whywait::analysis {

/// Where the buffer was allocated; with an empty label if that is not known.
Place place_of_buffer(const model::Process& process, model::BufferId buffer);

/// "the 16.0 MiB pinned buffer allocated at halo.cu:31".
std::string describe_buffer(const model::Process& process, model::BufferId buffer);
/// The same for what an operation is given, which may be in no recorded buffer.
std::string describe_use(const model::Process& process, OpId op, const model::Use& use);

/// "argument 5 (unsigned int) of pack (halo.cu:61)". Parameters count from 0, and arguments from 1.
std::string describe_argument(const model::Process& process, OpId op, unsigned parameter);

}  // namespace whywait::analysis
