#include "analyzer/import/demangle.hpp"

#include <algorithm>
#include <charconv>
#include <csetjmp>

#include "analyzer/import/limits.hpp"
#include "analyzer/model/text.hpp"
#include "trace/stable_hash.hpp"

// What __cxa_demangle is built on. It hands over its text in pieces, and keeps all its state on the stack.
extern "C" int __gcclibcxx_demangle_callback(const char* symbol, void (*take)(const char*, std::size_t, void*), void*);

namespace whywait::import {
namespace {

constexpr std::size_t kLongestDemanglerInput = 1024;  // It refuses more, to spare the stack.

struct Spelling {
  std::string text;
  bool too_long = false;
  std::jmp_buf give_up;
};

/// A symbol refers back to its own parts, so each few bytes of it can double the text.
bool spell_out(const char* symbol, Spelling& spelling) {
  if (setjmp(spelling.give_up) != 0) return false;
  const auto take = [](const char* piece, std::size_t size, void* into) {
    Spelling& so_far = *static_cast<Spelling*>(into);
    so_far.too_long = so_far.text.size() + size > limits::kDemangledBytes;
    if (so_far.too_long) std::longjmp(so_far.give_up, 1);
    so_far.text.append(piece, size);
  };
  return __gcclibcxx_demangle_callback(symbol, take, &spelling) == 0;
}

/// Takes a name such as "N2ns4eval" from the front, up to its first template arguments, and gives "ns::eval".
std::string take_qualified_name(std::string_view& rest) {
  const auto skip = [&](std::string_view letters) {
    rest.remove_prefix(std::min(rest.find_first_not_of(letters), rest.size()));
  };
  skip("Z");  // A local entity goes by the function around it.
  const bool nested = rest.starts_with('N');
  skip("NrVKRO");
  std::string name = rest.starts_with("St") ? "std" : "";
  if (!name.empty()) rest.remove_prefix(2);
  if (rest.starts_with('S')) {  // A scope that has occurred before.
    skip("S0123456789");
    skip("_");
  }
  do {
    skip("L");
    std::size_t length = 0;
    const auto [after, error] = std::from_chars(rest.begin(), rest.end(), length);
    if (error != std::errc() || length > static_cast<std::size_t>(rest.end() - after)) break;
    const std::string_view part(after, length);
    rest = {after + length, rest.end()};
    if (!name.empty()) name += "::";
    name += part.starts_with("_GLOBAL__N") ? "(anonymous namespace)" : part;
  } while (nested);
  return name;
}

std::string abbreviated(std::string_view symbol) {
  std::string_view rest = symbol.substr(2);
  const std::string function = take_qualified_name(rest);
  if (function.empty()) return std::string(symbol);
  // CUTLASS's kernels differ only in their first template argument.
  const std::string argument = rest.starts_with('I') ? take_qualified_name(rest = rest.substr(1)) : "";
  return format("{}<{}{}#{:08x}>", function, argument, argument.empty() ? "" : ", ",
                static_cast<std::uint32_t>(trace::stable_hash(symbol)));
}

}  // namespace

std::string demangled(std::string_view symbol) {
  std::string text(symbol);
  if (!symbol.starts_with("_Z")) return text;
  Spelling spelling;
  if (spell_out(text.c_str(), spelling)) return std::move(spelling.text);
  return spelling.too_long || symbol.size() > kLongestDemanglerInput ? abbreviated(symbol) : text;
}

}  // namespace whywait::import
