#include "injector/imports/slots.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "injector/imports/loader.hpp"

namespace whywait::imports {
namespace {

bool fills_import_slot(const Elf64_Rela& relocation) {
  const auto type = ELF64_R_TYPE(relocation.r_info);
#if defined(__x86_64__)
  return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
#elif defined(__aarch64__)
  return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT;
#else
  return false;
#endif
}

const Elf64_Phdr* segment_of_type(const dl_phdr_info& module, Elf64_Word type) {
  for (const Elf64_Phdr& segment : segments_of(module)) {
    if (segment.p_type == type) return &segment;
  }
  return nullptr;
}

/// A module's dynamic section.
class Dynamic {
 public:
  Dynamic(const dl_phdr_info& module, const Elf64_Phdr& segment)
      : module_(module), entries_(reinterpret_cast<const Elf64_Dyn*>(module.dlpi_addr + segment.p_vaddr)) {}

  std::uint64_t value(Elf64_Sxword tag) const {
    for (const Elf64_Dyn* entry = entries_; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  }

  /// The loader adds the load bias to these addresses only where the section is writable.
  template <typename Element>
  const Element* table(Elf64_Sxword tag) const {
    const std::uintptr_t address = value(tag);
    const bool biased = address == 0 || segment_at(module_, address) != nullptr;
    return reinterpret_cast<const Element*>(biased ? address : address + module_.dlpi_addr);
  }

  std::span<const Elf64_Rela> relocations(Elf64_Sxword start, Elf64_Sxword size) const {
    const auto* first = table<Elf64_Rela>(start);
    return {first, first != nullptr ? value(size) / sizeof(Elf64_Rela) : 0};
  }

 private:
  const dl_phdr_info& module_;
  const Elf64_Dyn* entries_;
};

}  // namespace

std::vector<Import> imports_of(const dl_phdr_info& module) {
  const Elf64_Phdr* segment = segment_of_type(module, PT_DYNAMIC);
  if (segment == nullptr) return {};
  const Dynamic dynamic(module, *segment);
  const auto* symbols = dynamic.table<Elf64_Sym>(DT_SYMTAB);
  const auto* names = dynamic.table<char>(DT_STRTAB);
  if (symbols == nullptr || names == nullptr) return {};

  // The relative relocations come first and name no symbol. Large libraries have a million.
  auto data = dynamic.relocations(DT_RELA, DT_RELASZ);
  data = data.subspan(std::min<std::size_t>(dynamic.value(DT_RELACOUNT), data.size()));
  std::vector<Import> imports;
  for (const auto relocations : {data, dynamic.relocations(DT_JMPREL, DT_PLTRELSZ)}) {
    for (const Elf64_Rela& relocation : relocations) {
      if (!fills_import_slot(relocation)) continue;
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      if (symbol.st_shndx != SHN_UNDEF) continue;
      const char* name = names + symbol.st_name;
      imports.push_back({name, reinterpret_cast<std::uintptr_t*>(module.dlpi_addr + relocation.r_offset)});
    }
  }
  return imports;
}

void redirect(const dl_phdr_info& module, std::uintptr_t* slot, std::uintptr_t function) {
  const auto address = reinterpret_cast<std::uintptr_t>(slot);
  const Elf64_Phdr* segment = segment_at(module, address);
  if (segment == nullptr || (segment->p_flags & PF_W) == 0) return;

  // The loader protects whole pages, rounding both ends of the range down.
  const auto page_size = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  const auto page_of = [&](std::uintptr_t at) { return at & ~(page_size - 1); };
  const Elf64_Phdr* relro = segment_of_type(module, PT_GNU_RELRO);
  const bool read_only = relro != nullptr && address >= page_of(module.dlpi_addr + relro->p_vaddr) &&
                         address < page_of(module.dlpi_addr + relro->p_vaddr + relro->p_memsz);
  auto* page = reinterpret_cast<void*>(page_of(address));
  if (read_only && mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0) return;
  __atomic_store_n(slot, function, __ATOMIC_RELEASE);
  if (read_only) mprotect(page, page_size, PROT_READ);
}

}  // namespace whywait::imports
