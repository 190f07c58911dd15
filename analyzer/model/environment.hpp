#pragma once

#include <cstdlib>
#include <string>

namespace whywait {

/// A variable of this process's environment; empty if it is unset.
inline std::string inherited(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace whywait
