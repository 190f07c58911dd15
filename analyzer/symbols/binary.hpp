#pragma once

#include <elfutils/libdwfl.h>

#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "analyzer/symbols/debug_info.hpp"

namespace whywait::symbols {

struct Function {
  std::uint64_t start = 0;
  std::uint64_t size = 0;
  const char* symbol = nullptr;
};

/// An ELF file, with its separate debug file if it has one. Addresses are offsets from the load bias.
class Binary {
 public:
  /// Null unless `path` is an executable or a shared library.
  static std::unique_ptr<Binary> open(const std::string& path);

  Binary(const Binary&) = delete;
  Binary& operator=(const Binary&) = delete;
  ~Binary();

  std::string build_id() const;
  unsigned machine() const { return machine_; }

  /// Innermost inlined function first. Without `lines`, or without debug information, at most the symbol's name.
  std::vector<Location> locate(std::uint64_t address, bool lines);

  /// Null between symbols: in a stripped library the nearest one is some other function.
  const Function* function_at(std::uint64_t address);
  const Function* function_named(std::string_view symbol);
  /// The symbol that the loader puts in the import slot at `address`, or null.
  const char* import_at(std::uint64_t address);
  /// Empty unless the file has all of them.
  std::span<const std::uint8_t> bytes(std::uint64_t address, std::uint64_t count) const;

 private:
  Binary() = default;
  const std::vector<Function>& functions();

  Dwfl* session_ = nullptr;
  Dwfl_Module* module_ = nullptr;
  Elf* elf_ = nullptr;
  GElf_Addr bias_ = 0;  // From the file's addresses to libdw's.
  unsigned machine_ = 0;

  // Each is read when first needed.
  std::optional<std::vector<Function>> functions_;  // By start.
  std::optional<std::unordered_map<std::string_view, const Function*>> functions_by_symbol_;
  std::optional<std::unordered_map<std::uint64_t, const char*>> imports_;
  std::optional<DebugInfo> debug_info_;
  bool debug_info_sought_ = false;
  Dwarf_Addr debug_bias_ = 0;
};

}  // namespace whywait::symbols
