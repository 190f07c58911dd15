#include "analyzer/import/demangle.hpp"

#include <gmock/gmock.h>

namespace whywait::import {
namespace {

using ::testing::MatchesRegex;

/// eval<T>, where T is Add<U, U>, and U is the same with one level less.
std::string nested_sums(int levels, const std::string& leaf) {
  std::string symbol = "_Z4evalI3AddI";
  for (int level = 1; level < levels; ++level) symbol += "S0_I";
  symbol += "1" + leaf;
  for (int level = 1; level <= levels; ++level)
    symbol += std::string("S") + "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[level] + "_E";
  return symbol + "EvT_";
}

TEST(Demangling, SpellsOutOrdinaryNamesAndLeavesOthers) {
  EXPECT_EQ(demangled("_Z4packPjPKj"), "pack(unsigned int*, unsigned int const*)");
  EXPECT_EQ(demangled(nested_sums(1, "V")), "void eval<Add<V, V> >(Add<V, V>)");
  for (const char* name : {"", "f", "_Z", "_Z9cut", "_Z4packI"}) EXPECT_EQ(demangled(name), name);
}

TEST(Demangling, AbbreviatesWhatWouldTakeGigabytesAndKeepsItApart) {
  EXPECT_THAT(demangled(nested_sums(35, "V")), MatchesRegex("eval<Add, #[0-9a-f]{8}>"));
  EXPECT_NE(demangled(nested_sums(35, "V")), demangled(nested_sums(35, "W")));
}

TEST(Demangling, NamesASymbolThatIsTooLongForTheDemangler) {
  const std::string symbol = "_ZN7cutlass6KernelINS_4gemm3FooI" + std::string(2000, 'f') + "EEEEvv";
  EXPECT_THAT(demangled(symbol), MatchesRegex("(void )?cutlass::Kernel<.*gemm::Foo.*"));
}

}  // namespace
}  // namespace whywait::import
