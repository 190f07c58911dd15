#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "analyzer/model/process.hpp"
#include "probe/abilities.hpp"

namespace whywait::probe {

struct Result {
  std::string name;
  std::string uuid;
  std::optional<Abilities> abilities;
  std::optional<model::TracerCost> tracer_cost;
};

std::string to_text(const Result& result);
std::string to_json(const Result& result);

/// Where the recorder looks for a GPU's result.
std::filesystem::path saved_path(const std::string& uuid);
bool has_saved_tracer_cost(const std::string& uuid);
/// Replaces the saved file in one step. A part that `result` lacks keeps its saved value.
void save(const Result& result);

}  // namespace whywait::probe
