#pragma once

#include "analyzer/analysis/result/waits.hpp"

namespace whywait::analysis {

/// Keeps the first link and the waits that take most time. Each run of the others, plain stream order among them,
/// becomes one link. The result still tiles the same time.
std::vector<Link> fold_minor_links(std::vector<Link> links);

}  // namespace whywait::analysis
