#pragma once

#include <vector>

#include "injector/imports/imports.hpp"

namespace whywait::injector {

/// CUPTI serves one client, and torch.profiler simply replaces the previous one's callbacks. Once the result is
/// applied, the recorder steps aside first, so that both tools keep what is theirs.
std::vector<imports::Redirect> watch_takeover();

}  // namespace whywait::injector
