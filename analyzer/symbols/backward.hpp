#pragma once

#include "analyzer/model/process.hpp"
#include "analyzer/symbols/site_finder.hpp"

namespace whywait::symbols {

/// PyTorch runs the backward pass on threads of its own, while the user's waits in `backward()`. This gives their calls
/// and spans that have no line of the user's a new stack, and its site: their own frames, then that thread's.
void attribute_backward_passes(model::Process& process, SiteFinder& finder);

}  // namespace whywait::symbols
