#include "injector/memory/executable.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <string>

#include "injector/imports/loader.hpp"

namespace whywait::injector {
namespace {

constexpr std::size_t kMostSectionNameBytes = 16 << 10;

/// Sections are not loaded, so their names have to come from the file.
bool has_gpu_code() {
  const int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const auto read = [&](void* into, std::size_t bytes, std::uint64_t offset) {
    return pread(file, into, bytes, static_cast<off_t>(offset)) == static_cast<ssize_t>(bytes);
  };
  Elf64_Ehdr header{};
  Elf64_Shdr table{};
  std::string names;
  if (read(&header, sizeof header, 0) && read(&table, sizeof table, header.e_shoff + header.e_shstrndx * sizeof table))
    names.resize(std::min<std::size_t>(table.sh_size, kMostSectionNameBytes));
  const bool found = read(names.data(), names.size(), table.sh_offset) && names.find(".nv_fatbin") != std::string::npos;
  close(file);
  return found;
}

}  // namespace

bool executable_uses_cuda() {
  bool linked = false;
  imports::for_each_loaded([&](const dl_phdr_info& module) {
    linked = imports::file_name(module).starts_with("libcuda");
    return !linked;
  });
  return linked || has_gpu_code();
}

}  // namespace whywait::injector
