#pragma once

#include "injector/events/facts.hpp"
#include "injector/store/catalog.hpp"

namespace whywait::injector {

/// Returns whether there was anything to write.
bool write_facts(const Facts& facts, Database& database, Catalog& catalog);

}  // namespace whywait::injector
