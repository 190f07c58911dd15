#include "analyzer/symbols/binary.hpp"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "analyzer/model/text.hpp"
#include "analyzer/symbols/names.hpp"

namespace whywait::symbols {
namespace {

/// The path comes from a trace, and may name a pipe or a device.
int open_regular_file(const std::filesystem::path& path) {
  std::error_code error;
  return is_regular_file(path, error) ? open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1;
}

std::string build_id_of(Elf* elf) {
  const void* bytes = nullptr;
  const ssize_t count = dwelf_elf_gnu_build_id(elf, &bytes);
  std::string text;
  for (ssize_t at = 0; at < count; ++at) text += format("{:02x}", static_cast<const std::uint8_t*>(bytes)[at]);
  return text;
}

/// As libdw's standard search, which would go on to ask a debuginfod server and so wait on the network.
int find_debug_file(Dwfl_Module* module, void** user_data, const char* name, Dwarf_Addr base, const char* path,
                    const char* link, GElf_Word checksum, char** found) {
  const int by_id = dwfl_build_id_find_debuginfo(module, user_data, name, base, path, link, checksum, found);
  if (by_id >= 0 || link == nullptr || path == nullptr) return by_id;
  GElf_Addr bias = 0;
  const std::string build_id = build_id_of(dwfl_module_getelf(module, &bias));
  const std::filesystem::path directory = std::filesystem::path(path).parent_path();
  for (const auto& candidate : {directory / link, directory / ".debug" / link}) {
    const int file = build_id.empty() ? -1 : open_regular_file(candidate);
    if (file < 0) continue;
    Elf* elf = elf_begin(file, ELF_C_READ_MMAP, nullptr);
    const bool matches = build_id_of(elf) == build_id;
    elf_end(elf);
    if (matches) {
      *found = strdup(candidate.c_str());
      return file;
    }
    close(file);
  }
  return -1;
}

void add_imports(Elf* elf, Elf_Scn* section, std::unordered_map<std::uint64_t, const char*>& imports) {
  GElf_Shdr header;
  GElf_Shdr symbols_header;
  if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_RELA) return;
  Elf_Scn* symbols_section = elf_getscn(elf, header.sh_link);
  if (gelf_getshdr(symbols_section, &symbols_header) == nullptr || symbols_header.sh_type != SHT_DYNSYM) return;
  Elf_Data* relocations = elf_getdata(section, nullptr);
  Elf_Data* symbols = elf_getdata(symbols_section, nullptr);
  GElf_Rela relocation;
  GElf_Sym symbol;
  for (int row = 0; gelf_getrela(relocations, row, &relocation) != nullptr; ++row) {
    const auto type = GELF_R_TYPE(relocation.r_info);
    const bool fills_slot = type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_AARCH64_JUMP_SLOT;
    if (fills_slot && gelf_getsym(symbols, static_cast<int>(GELF_R_SYM(relocation.r_info)), &symbol) != nullptr) {
      imports[relocation.r_offset] = elf_strptr(elf, symbols_header.sh_link, symbol.st_name);
    }
  }
}

}  // namespace

std::unique_ptr<Binary> Binary::open(const std::string& path) {
  static const Dwfl_Callbacks callbacks{.find_debuginfo = find_debug_file};
  std::unique_ptr<Binary> binary(new Binary);
  binary->session_ = dwfl_begin(&callbacks);
  const int file = binary->session_ != nullptr ? open_regular_file(path) : -1;
  if (file < 0) return nullptr;
  binary->module_ = dwfl_report_elf(binary->session_, path.c_str(), path.c_str(), file, 0, true);
  if (binary->module_ == nullptr) {
    close(file);
    return nullptr;
  }
  dwfl_report_end(binary->session_, nullptr, nullptr);
  binary->elf_ = dwfl_module_getelf(binary->module_, &binary->bias_);
  GElf_Ehdr header;
  if (gelf_getehdr(binary->elf_, &header) == nullptr || header.e_type == ET_REL) return nullptr;
  binary->machine_ = header.e_machine;
  return binary;
}

Binary::~Binary() { dwfl_end(session_); }

std::string Binary::build_id() const { return build_id_of(elf_); }

std::vector<Location> Binary::locate(std::uint64_t address, bool lines) {
  if (lines && !debug_info_sought_) {
    debug_info_sought_ = true;
    if (Dwarf* dwarf = dwfl_module_getdwarf(module_, &debug_bias_)) debug_info_.emplace(dwarf);
  }
  std::vector<Location> locations;
  if (lines && debug_info_) locations = debug_info_->locate(address + bias_ - debug_bias_);
  if (const Function* function = function_at(address)) {
    if (locations.empty()) locations.emplace_back();
    // DWARF has no parameters in the name of a static function, and they tell a kernel from its overloads.
    std::string& name = locations.back().function;
    if (name.empty() || ((!name.ends_with(')') || name.ends_with("operator()")) &&
                         std::string_view(function->symbol).starts_with("_Z"))) {
      name = demangled(std::string(function->symbol, std::strcspn(function->symbol, "@")));  // Without its version.
    }
  }
  return locations;
}

/// libdw's own look-up by address reads the whole symbol table each time.
const std::vector<Function>& Binary::functions() {
  if (functions_) return *functions_;
  std::vector<Function>& functions = functions_.emplace();
  for (int row = 1, count = dwfl_module_getsymtab(module_); row < count; ++row) {
    GElf_Sym symbol;
    GElf_Addr address = 0;
    const char* name = dwfl_module_getsym_info(module_, row, &symbol, &address, nullptr, nullptr, nullptr);
    if (name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
        symbol.st_size > 0) {
      functions.push_back({address - bias_, symbol.st_size, name});
    }
  }
  std::stable_sort(functions.begin(), functions.end(), [](const auto& a, const auto& b) { return a.start < b.start; });
  return functions;
}

const Function* Binary::function_at(std::uint64_t address) {
  const std::vector<Function>& all = functions();
  const auto after =
      std::partition_point(all.begin(), all.end(), [&](const auto& one) { return one.start <= address; });
  return after != all.begin() && address - after[-1].start < after[-1].size ? &after[-1] : nullptr;
}

const Function* Binary::function_named(std::string_view symbol) {
  if (!functions_by_symbol_) {
    functions_by_symbol_.emplace(functions().size());
    for (const Function& function : functions()) (*functions_by_symbol_)[function.symbol] = &function;
  }
  const auto found = functions_by_symbol_->find(symbol);
  return found != functions_by_symbol_->end() ? function_at(found->second->start) : nullptr;
}

const char* Binary::import_at(std::uint64_t address) {
  if (!imports_) {
    imports_.emplace();
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_, section)) != nullptr;)
      add_imports(elf_, section, *imports_);
  }
  const auto found = imports_->find(address);
  return found != imports_->end() ? found->second : nullptr;
}

std::span<const std::uint8_t> Binary::bytes(std::uint64_t address, std::uint64_t count) const {
  std::size_t file_size = 0;
  const auto* file = reinterpret_cast<const std::uint8_t*>(elf_rawfile(elf_, &file_size));
  GElf_Phdr segment;
  for (int row = 0; file != nullptr && gelf_getphdr(elf_, row, &segment) != nullptr; ++row) {
    const std::uint64_t within = address - segment.p_vaddr;
    if (segment.p_type != PT_LOAD || within >= segment.p_filesz || count > segment.p_filesz - within) continue;
    if (segment.p_offset > file_size || segment.p_filesz > file_size - segment.p_offset) break;
    return {file + segment.p_offset + within, count};
  }
  return {};
}

}  // namespace whywait::symbols
