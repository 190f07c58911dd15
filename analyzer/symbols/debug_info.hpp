#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace whywait::symbols {

struct Location {
  std::string function;
  std::string file;  // Empty without debug information.
  std::uint32_t line = 0;
};

/// Looks addresses up in DWARF. A compilation unit is indexed when the first address falls in it; libdw's own search
/// reads the whole unit for each address, and misses lambdas.
class DebugInfo {
 public:
  explicit DebugInfo(Dwarf* dwarf);

  /// One location per inlined function, innermost first. Empty if the address has no line.
  std::vector<Location> locate(Dwarf_Addr address);

 private:
  /// Entries by the end of each of their address ranges.
  class Ranges {
   public:
    void add(Dwarf_Die* ranges_of, const Dwarf_Die& entry);
    Dwarf_Die* find(Dwarf_Addr address);

   private:
    std::map<Dwarf_Addr, std::pair<Dwarf_Addr, Dwarf_Die>> by_end_;
  };

  void index(Dwarf_Die* parent, const std::string& scope, int depth);
  std::string name_of(Dwarf_Die function) const;

  Ranges units_;
  Ranges functions_;
  std::set<const void*> indexed_units_;
  std::set<std::string> scope_names_;
  std::unordered_map<const void*, const std::string*> scopes_;  // Of the functions that have no mangled name.
};

}  // namespace whywait::symbols
