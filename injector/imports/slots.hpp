#pragma once

#include <link.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace whywait::imports {

/// A word through which a module calls a function of another.
struct Import {
  std::string_view name;
  std::uintptr_t* slot = nullptr;
};

std::vector<Import> imports_of(const dl_phdr_info& module);

/// Stores `function` in one of the module's slots, even if the loader has since made it read-only.
void redirect(const dl_phdr_info& module, std::uintptr_t* slot, std::uintptr_t function);

}  // namespace whywait::imports
