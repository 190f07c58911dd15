#include "analyzer/symbols/names.hpp"

#include <algorithm>

namespace whywait::symbols {
namespace {

constexpr std::string_view kStubPrefix = "__device_stub_";

/// The length of "operator<<", "operator()" or "operator delete" up to its space, at the start of `text`; else 0.
std::size_t operator_length(std::string_view text) {
  constexpr std::string_view kWord = "operator";
  if (!text.starts_with(kWord)) return 0;
  const std::string_view rest = text.substr(kWord.size());
  if (rest.starts_with("()") || rest.starts_with("[]")) return kWord.size() + 2;
  if (rest.starts_with(' ')) return kWord.size() + 1;
  return kWord.size() + std::min(rest.find_first_not_of("<>=!+-*/%&|^~,"), rest.size());
}

}  // namespace

std::string bare_name(std::string_view function) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string name;
  int depth = 0;
  while (!function.empty()) {
    const char letter = function.front();
    std::size_t used = 1;
    if (function.starts_with(kAnonymous)) {
      used = kAnonymous.size();
    } else if (const std::size_t length = operator_length(function)) {
      used = length;
      if (depth == 0) name += function.substr(0, length);
    } else if (letter == '<' || letter == '(' || letter == '[') {
      ++depth;
    } else if (letter == '>' || letter == ')' || letter == ']') {
      depth = std::max(0, depth - 1);
    } else if (depth == 0 && letter == ' ') {
      // A qualifier or a note follows the name; anything else follows a return type.
      const auto follows = [&](std::string_view word) {
        return function == word || (function.starts_with(word) &&
                                    std::string_view(" :&").find(function[word.size()]) != std::string_view::npos);
      };
      if (follows(" const")) {
        used = 6;
      } else if (!function.starts_with(" [") && !function.starts_with(" <") && !function.starts_with(" &")) {
        name.clear();
      }
    } else if (depth == 0 && letter != '&') {
      name += letter;
    }
    function.remove_prefix(used);
  }
  // What an optimiser appends to a C name: .cold, .constprop.0, ._omp_fn.1.
  return name.substr(0, name.find('.'));
}

std::string without_version_namespace(std::string name) {
  if (!name.starts_with("thrust::THRUST_") && !name.starts_with("cub::CUB_")) return name;
  const std::size_t start = name.find("::");
  return name.erase(start, name.find("::", start + 2) - start);
}

bool is_launch_stub(std::string_view function) { return function.find(kStubPrefix) != std::string_view::npos; }

bool is_kernel_of_stub(std::string_view function, std::string_view stub) {
  const std::string stub_name = bare_name(stub);
  const std::size_t prefix = stub_name.find("__device_stub__Z");
  if (prefix == std::string::npos) return false;
  const std::string kernel = demangled(stub_name.substr(prefix + kStubPrefix.size()));
  const std::string kernel_name = bare_name(kernel);
  const std::string name = bare_name(function);
  // An extern "C" kernel, or -g1, leaves the namespaces out.
  const bool has_parameters = function.ends_with(')');
  if (name != kernel_name && (has_parameters || !kernel_name.ends_with("::" + name))) return false;
  // A host function may overload the kernel that it launches. Template arguments are not always spelt alike.
  return !has_parameters || function == kernel || (kernel.starts_with("void ") && function.starts_with("void "));
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace whywait::symbols
