#pragma once

#include "analyzer/cli/reporting.hpp"

namespace whywait::cli {

struct CheckOptions {
  static constexpr const char* kBudgetFile = "whywait-budgets.json";

  ReadOptions read;
  std::string budget_file;                          // Empty for kBudgetFile, which need not exist.
  std::vector<std::string> min_overlap, max_stall;  // "NAME=VALUE"
  std::string baseline;
  std::string max_slowdown;
  std::string format = "text";
  bool init = false, force = false;
};

struct Checked {
  std::string text;
  bool passed = true;
};

/// Judges the budgets or, with `init`, writes them. Throws InputError where there is nothing sound to judge.
Checked make_check(const CheckOptions& options, std::FILE* stream);

}  // namespace whywait::cli
