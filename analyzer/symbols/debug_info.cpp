#include "analyzer/symbols/debug_info.hpp"

#include <dwarf.h>

#include <filesystem>
#include <optional>

#include "analyzer/symbols/names.hpp"

namespace whywait::symbols {
namespace {

constexpr int kMaxNesting = 256;

const char* text_attribute(Dwarf_Die* entry, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

Dwarf_Word number_attribute(Dwarf_Die* entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  return dwarf_formudata(dwarf_attr(entry, name, &attribute), &number) == 0 ? number : 0;
}

/// The entry that this one is an instance or the definition of.
std::optional<Dwarf_Die> origin_of(Dwarf_Die* entry) {
  for (const unsigned link : {DW_AT_abstract_origin, DW_AT_specification}) {
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    if (dwarf_formref_die(dwarf_attr(entry, link, &attribute), &origin) != nullptr) return origin;
  }
  return std::nullopt;
}

std::string source_path(Dwarf_Die* unit, const char* file) {
  if (file == nullptr) return {};
  const char* directory = file[0] == '/' ? nullptr : text_attribute(unit, DW_AT_comp_dir);
  // A relative one comes from -ffile-prefix-map, by which the user chose how paths should read.
  return (std::filesystem::path(directory != nullptr && directory[0] == '/' ? directory : "") / file)
      .lexically_normal();
}

std::string calling_file(Dwarf_Die* inlined) {
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  if (dwarf_diecu(inlined, &unit, nullptr, nullptr) == nullptr || dwarf_getsrcfiles(&unit, &files, nullptr) != 0)
    return {};
  return source_path(&unit, dwarf_filesrc(files, number_attribute(inlined, DW_AT_call_file), nullptr, nullptr));
}

/// `function` and the functions inlined into it at `address`, outermost first.
std::vector<Dwarf_Die> inlined_at(Dwarf_Die function, Dwarf_Addr address) {
  std::vector<Dwarf_Die> chain{function};
  Dwarf_Die entry;
  for (int status = dwarf_child(&function, &entry); status == 0;) {
    const int tag = dwarf_tag(&entry);
    if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) && dwarf_haspc(&entry, address) == 1) {
      if (tag == DW_TAG_inlined_subroutine) chain.push_back(entry);
      status = dwarf_child(&entry, &entry);
    } else {
      status = dwarf_siblingof(&entry, &entry);
    }
  }
  return chain;
}

}  // namespace

void DebugInfo::Ranges::add(Dwarf_Die* ranges_of, const Dwarf_Die& entry) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(ranges_of, next, &base, &start, &end)) > 0;) {
    // The linker leaves the code that it discarded at address 0.
    if (start > 1 && start < end) by_end_.try_emplace(end, start, entry);
  }
}

Dwarf_Die* DebugInfo::Ranges::find(Dwarf_Addr address) {
  const auto found = by_end_.upper_bound(address);
  return found != by_end_.end() && found->second.first <= address ? &found->second.second : nullptr;
}

DebugInfo::DebugInfo(Dwarf* dwarf) {
  Dwarf_CU* unit = nullptr;
  Dwarf_Die entry;
  while (dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &entry, nullptr) == 0) {
    if (entry.addr != nullptr) units_.add(&entry, entry);
  }
}

void DebugInfo::index(Dwarf_Die* parent, const std::string& scope, int depth) {
  const std::string* kept_scope = nullptr;
  Dwarf_Die entry;
  for (int status = dwarf_child(parent, &entry); status == 0 && depth < kMaxNesting;
       status = dwarf_siblingof(&entry, &entry)) {
    const int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_subprogram) {
      functions_.add(&entry, entry);
      if (dwarf_hasattr(&entry, DW_AT_linkage_name) == 0) {
        if (kept_scope == nullptr) kept_scope = &*scope_names_.insert(scope).first;
        scopes_[entry.addr] = kept_scope;
      }
    }
    if (dwarf_haschildren(&entry) != 1) continue;
    if (tag == DW_TAG_lexical_block) index(&entry, scope, depth + 1);
    if (tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
        tag == DW_TAG_structure_type || tag == DW_TAG_union_type) {
      const char* text = dwarf_diename(&entry);
      const std::string_view name = text != nullptr ? text : "";
      // A lambda's type has no name, and it is the only such class in which a function is usually defined.
      const bool is_lambda = name.empty() && (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) &&
                             dwarf_tag(parent) != DW_TAG_compile_unit;
      index(&entry,
            is_lambda      ? scope + "{lambda}::"
            : name.empty() ? scope
                           : scope + std::string(name.substr(0, name.find('<'))) + "::",
            depth + 1);
    }
  }
}

std::string DebugInfo::name_of(Dwarf_Die function) const {
  for (const unsigned attribute : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name}) {
    const char* symbol = text_attribute(&function, attribute);
    if (symbol != nullptr && std::string_view(symbol).starts_with("_Z")) return demangled(symbol);
  }
  const char* name = dwarf_diename(&function);
  if (name == nullptr) return {};
  for (int depth = 0; depth < kMaxNesting; ++depth) {
    const std::optional<Dwarf_Die> origin = origin_of(&function);
    if (!origin) break;
    function = *origin;
  }
  const auto scope = scopes_.find(function.addr);
  return scope != scopes_.end() ? *scope->second + name : name;
}

std::vector<Location> DebugInfo::locate(Dwarf_Addr address) {
  Dwarf_Die* unit = units_.find(address);
  Dwarf_Line* row = unit != nullptr ? dwarf_getsrc_die(unit, address) : nullptr;
  int line = 0;
  if (row == nullptr || dwarf_lineno(row, &line) != 0) return {};
  if (indexed_units_.insert(unit->addr).second) {
    Dwarf_Die split{};  // With -gsplit-dwarf the functions are in a .dwo file.
    dwarf_cu_info(unit->cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
    index(split.addr != nullptr ? &split : unit, "", 0);
  }

  Location here{.file = source_path(unit, dwarf_linesrc(row, nullptr, nullptr)),
                .line = static_cast<std::uint32_t>(line)};
  const Dwarf_Die* function = functions_.find(address);
  if (function == nullptr) return {here};
  std::vector<Location> locations;
  for (std::vector<Dwarf_Die> chain = inlined_at(*function, address); !chain.empty(); chain.pop_back()) {
    Dwarf_Die* entry = &chain.back();
    here.function = name_of(*entry);
    locations.push_back(here);
    if (chain.size() > 1) {
      here = {.file = calling_file(entry),
              .line = static_cast<std::uint32_t>(number_attribute(entry, DW_AT_call_line))};
    }
  }
  return locations;
}

}  // namespace whywait::symbols
