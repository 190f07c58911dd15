#include "injector/stacks/modules.hpp"

#include <cinttypes>
#include <climits>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string_view>

#include "injector/imports/loader.hpp"

namespace whywait::stacks {
namespace {

std::string hexadecimal(const unsigned char* bytes, std::size_t count) {
  std::string text;
  for (const unsigned char byte : std::span(bytes, count)) {
    text += "0123456789abcdef"[byte >> 4];
    text += "0123456789abcdef"[byte & 15];
  }
  return text;
}

/// Read from memory, so it is that of the running code even if the file has been replaced.
std::string build_id_of(const dl_phdr_info& module) {
  for (const Elf64_Phdr& segment : imports::segments_of(module)) {
    const std::uintptr_t start = module.dlpi_addr + segment.p_vaddr;
    if (segment.p_type != PT_NOTE || imports::segment_at(module, start) == nullptr) continue;
    const auto* notes = reinterpret_cast<const unsigned char*>(start);
    const auto aligned = [mask = segment.p_align == 8 ? 7UL : 3UL](std::size_t at) { return (at + mask) & ~mask; };
    for (std::size_t at = 0; at + sizeof(Elf64_Nhdr) <= segment.p_filesz;) {
      Elf64_Nhdr note;
      std::memcpy(&note, notes + at, sizeof note);
      const std::size_t name = at + sizeof note;
      const std::size_t value = aligned(name + note.n_namesz);
      if (value + note.n_descsz > segment.p_filesz) break;
      if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 && std::memcmp(notes + name, "GNU", 4) == 0) {
        return hexadecimal(notes + value, note.n_descsz);
      }
      at = aligned(value + note.n_descsz);
    }
  }
  return {};
}

/// The loader has no name for the executable, and only a relative one for some libraries. The kernel knows both.
std::optional<std::string> file_mapped_at(std::uintptr_t address) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> maps(std::fopen("/proc/self/maps", "rce"));
  std::vector<char> line(PATH_MAX + 128);
  while (maps && std::fgets(line.data(), static_cast<int>(line.size()), maps.get()) != nullptr) {
    std::uintptr_t start = 0;
    std::uintptr_t end = 0;
    const char* slash = std::strchr(line.data(), '/');
    if (slash == nullptr || std::sscanf(line.data(), "%" SCNxPTR "-%" SCNxPTR, &start, &end) != 2) continue;
    if (address < start || address >= end) continue;
    std::string_view path = slash;
    for (const std::string_view suffix : {"\n", " (deleted)"}) {
      if (path.ends_with(suffix)) path.remove_suffix(suffix.size());
    }
    return std::string(path);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Frame> Modules::frame_at(std::uintptr_t address, std::vector<Module>& news) {
  // A call that never returns may be the last instruction of its segment.
  const std::uintptr_t call = address - 1;
  const auto known = code_.upper_bound(call);
  const Code* code = known != code_.end() && known->second.start <= call ? &known->second : load(call, news);
  if (code == nullptr || code->module == 0) return std::nullopt;
  return Frame{.module = code->module, .offset = address - code->bias};
}

const Modules::Code* Modules::load(std::uintptr_t address, std::vector<Module>& news) {
  Module module;
  Code code;
  std::uintptr_t end = 0;
  bool own = false;
  imports::for_each_loaded([&](const dl_phdr_info& loaded) {
    const Elf64_Phdr* segment = imports::segment_at(loaded, address);
    if (segment == nullptr) return true;
    module = {.path = loaded.dlpi_name, .build_id = build_id_of(loaded)};
    code = {.start = loaded.dlpi_addr + segment->p_vaddr, .bias = loaded.dlpi_addr};
    own = imports::segment_at(loaded, reinterpret_cast<std::uintptr_t>(&build_id_of)) != nullptr;
    end = code.start + segment->p_memsz;
    return false;
  });
  if (end == 0) return nullptr;
  if (!own) {
    if (!module.path.starts_with('/')) module.path = file_mapped_at(address).value_or(module.path);
    ModuleId& id = ids_[{module.path, module.build_id}];
    if (id == 0) {
      module.id = static_cast<ModuleId>(ids_.size());
      news.push_back(module);
      id = module.id;
    }
    code.module = id;
  }
  return &(code_[end] = code);
}

}  // namespace whywait::stacks
