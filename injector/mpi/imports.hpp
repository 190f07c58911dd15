#pragma once

#include <link.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace whywait::mpi {

/// A word through which a module calls a function of another.
struct Import {
  std::string_view name;
  std::uintptr_t* slot = nullptr;
};

/// The module's imports whose names begin with MPI_ or PMPI_.
std::vector<Import> mpi_imports_of(const dl_phdr_info& module);

/// Stores `function` in one of the module's slots, even if the loader has since made it read-only.
void redirect(const dl_phdr_info& module, std::uintptr_t* slot, std::uintptr_t function);

}  // namespace whywait::mpi
