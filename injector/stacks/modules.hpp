#pragma once

#include <map>
#include <optional>
#include <utility>

#include "injector/stacks/stacks.hpp"

namespace whywait::stacks {

/// Turns addresses of code into modules and offsets. Not thread-safe.
class Modules {
 public:
  /// Nothing for generated code and for this library's own. A module met for the first time is added to `news`.
  std::optional<Frame> frame_at(std::uintptr_t address, std::vector<Module>& news);

  /// To be called once a module has been unloaded, since another may take its place.
  void forget_addresses() { code_.clear(); }

 private:
  struct Code {
    std::uintptr_t start = 0;
    std::uintptr_t bias = 0;
    ModuleId module = 0;  // 0 for this library.
  };

  const Code* load(std::uintptr_t address, std::vector<Module>& news);

  std::map<std::uintptr_t, Code> code_;  // By end address.
  std::map<std::pair<std::string, std::string>, ModuleId> ids_;
};

}  // namespace whywait::stacks
