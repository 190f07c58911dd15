#pragma once

#include "analyzer/analysis/snippet/change.hpp"

namespace whywait::analysis {

/// The code for a recipe, with $names to fill in; empty if this caller needs none. Null if this caller cannot make the
/// change, and then no verb makes it either.
const char* recipe_text(Recipe recipe, Caller caller);

// Its sources, each null where it has no way.
const char* remark_recipe(Recipe recipe);  // Only comments, alike in every language: $# is its comment mark.
const char* runtime_recipe(Recipe recipe);
const char* driver_recipe(Recipe recipe);
const char* pytorch_recipe(Recipe recipe);
const char* cupy_recipe(Recipe recipe);
const char* numba_recipe(Recipe recipe);
const char* communication_recipe(Recipe recipe, Caller caller);
const char* host_recipe(Recipe recipe, model::Dialect dialect);

}  // namespace whywait::analysis
