#pragma once

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

namespace whywait::trace {

/// Holds the probe's results and the exports of Nsight Systems reports.
inline std::filesystem::path cache_directory() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache != '\0') return std::filesystem::path(cache) / "whywait";
  const char* home = std::getenv("HOME");
  if (home != nullptr && *home != '\0') return std::filesystem::path(home) / ".cache" / "whywait";
  throw std::runtime_error("neither XDG_CACHE_HOME nor HOME is set");
}

}  // namespace whywait::trace
