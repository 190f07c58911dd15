#pragma once

#include "injector/store/catalog.hpp"

namespace whywait::injector {

/// Writes what the sampler has seen since the last call. Returns whether there was anything.
bool write_samples(Database& database, Catalog& catalog);

}  // namespace whywait::injector
