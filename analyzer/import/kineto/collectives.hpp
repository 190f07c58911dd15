#pragma once

#include "analyzer/import/draft/draft.hpp"
#include "analyzer/import/kineto/events.hpp"

namespace whywait::import::kineto {

/// Adds what PyTorch says of a kernel's collective, if anything. Its own rank is left for the caller to fill in.
void add_collective(Draft& draft, const Record& kernel, model::Interval when);

}  // namespace whywait::import::kineto
