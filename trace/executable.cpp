#include "trace/executable.hpp"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace whywait::trace {
namespace {

constexpr std::uint64_t kMostNameBytes = 4 << 20;

/// The names of its sections, of the libraries that it needs and of the symbols that it takes from them.
std::string read_names(int file) {
  const auto read = [&](void* into, std::size_t bytes, std::uint64_t offset) {
    return pread(file, into, bytes, static_cast<off_t>(offset)) == static_cast<ssize_t>(bytes);
  };
  Elf64_Ehdr header{};
  if (!read(&header, sizeof header, 0) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_ident[EI_CLASS] != ELFCLASS64)
    return {};
  std::string names;
  Elf64_Shdr section{};
  for (unsigned at = 0; at < header.e_shnum && read(&section, sizeof section, header.e_shoff + at * sizeof section);
       ++at) {
    if (section.sh_type != SHT_STRTAB || (at != header.e_shstrndx && (section.sh_flags & SHF_ALLOC) == 0)) continue;
    std::string table(std::min(section.sh_size, kMostNameBytes), '\0');
    if (read(table.data(), table.size(), section.sh_offset)) names += table;
  }
  return names;
}

}  // namespace

bool is_cuda_program(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return false;
  const std::string names = read_names(file);
  close(file);
  const auto has = [&](const char* name) { return names.find(name) != std::string::npos; };
  return (has(".nv_fatbin") || has("libcuda.so") || has("libcudart.so")) && !has("san_init") && !has("san.so");
}

}  // namespace whywait::trace
