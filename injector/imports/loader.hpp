#pragma once

#include <link.h>

#include <cstdint>
#include <span>
#include <string_view>

namespace whywait::imports {

/// Holds off fork(). A child forked while another thread is inside dl_iterate_phdr inherits the loader's lock held,
/// and hangs at its first dlopen or exception.
class NoFork {
 public:
  NoFork();
  ~NoFork();
  NoFork(const NoFork&) = delete;
  NoFork& operator=(const NoFork&) = delete;
};

/// Calls `visit` with each loaded module, the executable first, until it returns false. None is unloaded meanwhile.
/// `visit` must not call into the loader, and anything it throws ends the walk, as it cannot cross libc.
template <typename Visit>
void for_each_loaded(Visit visit) {
  const NoFork no_fork;
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* data) {
        try {
          return (*static_cast<Visit*>(data))(*module) ? 0 : 1;
        } catch (...) {
          return 1;
        }
      },
      &visit);
}

/// A module is listed before it is relocated.
void wait_for_dlopen();

/// How often the loader has added and removed a module.
struct LoaderCounts {
  std::uint64_t added = 0;
  std::uint64_t removed = 0;

  bool operator==(const LoaderCounts&) const = default;
};
LoaderCounts loader_counts();

inline std::span<const Elf64_Phdr> segments_of(const dl_phdr_info& module) {
  return {module.dlpi_phdr, module.dlpi_phnum};
}

/// Without its directory; empty for the executable.
inline std::string_view file_name(const dl_phdr_info& module) {
  const std::string_view path = module.dlpi_name;
  return path.substr(path.rfind('/') + 1);
}

/// The loaded segment of `module` that holds `address`, or null.
const Elf64_Phdr* segment_at(const dl_phdr_info& module, std::uintptr_t address);

}  // namespace whywait::imports
