#pragma once

#include <gtest/gtest.h>

#include <filesystem>

#include "analyzer/analysis/analyze.hpp"
#include "analyzer/import/import.hpp"
#include "analyzer/symbols/symbols.hpp"

namespace whywait::analysis {

/// Reads one directory of ../shared in place, and skips where it is absent.
class SharedTraces : public ::testing::Test {
 protected:
  explicit SharedTraces(const std::string& name) : directory_(WHYWAIT_SOURCE_DIR "/../shared/" + name) {}

  void SetUp() override {
    if (!std::filesystem::is_directory(directory_))
      GTEST_SKIP() << "../shared/" << directory_.filename().string() << " is absent";
  }

  static Result analyzed(model::Process& process, const std::string& range = "") {
    symbols::find_sites(process, {});
    return analyze(process, {{range}});
  }
  Result analyzed(const std::string& name, const std::string& range = "") const {
    return analyzed(import::read_trace(directory_ / name).front(), range);
  }

  const std::filesystem::path directory_;
};

}  // namespace whywait::analysis
