#include "analyzer/model/signature.hpp"

#include <algorithm>

namespace whywait::model {
namespace {

/// Returns whether `const` was among them.
bool strip_qualifiers(std::string_view& type) {
  bool is_const = false;
  for (std::size_t before = 0; before != type.size();) {
    before = type.size();
    for (const std::string_view word : {" ", " const", " volatile", " restrict", " __restrict"}) {
      if (!type.ends_with(word)) continue;
      type.remove_suffix(word.size());
      is_const |= word == " const";
    }
  }
  return is_const;
}

bool is_number(std::string_view type) {
  constexpr std::string_view kNumbers[] = {"bool", "char",   "short", "int",    "long",     "float",
                                           "void", "double", "Half",  "__half", "BFloat16", "__nv_bfloat16"};
  if (type.ends_with('>')) return false;
  type.remove_prefix(type.find_last_of(" :") + 1);
  return std::find(std::begin(kNumbers), std::end(kNumbers), type) != std::end(kNumbers);
}

Parameter read_parameter(std::string_view type) {
  Parameter parameter{type};
  strip_qualifiers(type);
  if (const std::size_t array = type.rfind("(*) ["); type.ends_with(']') && array != std::string_view::npos) {
    type = type.substr(0, array);
  } else if (type.ends_with('*') || type.ends_with('&')) {
    type.remove_suffix(1);
  } else {
    parameter.is_struct = !is_number(type);
    return parameter;
  }
  parameter.is_pointer = true;
  parameter.access = strip_qualifiers(type) ? Access::Reads : Access::Writes;
  parameter.pointee = type.ends_with('*') ? Pointee::Pointers : is_number(type) ? Pointee::Data : Pointee::Structs;
  return parameter;
}

}  // namespace

std::optional<std::vector<Parameter>> parameters_of(std::string_view kernel) {
  if (!kernel.ends_with(')')) return std::nullopt;
  std::vector<Parameter> parameters;
  int depth = 0;
  for (std::size_t at = kernel.size() - 1, end = at; at-- > 0;) {
    const char letter = kernel[at];
    if (depth == 0 && (letter == ',' || letter == '(')) {
      const std::size_t start = kernel[at + 1] == ' ' ? at + 2 : at + 1;
      if (start < end) parameters.push_back(read_parameter(kernel.substr(start, end - start)));
      if (letter == '(') return std::vector(parameters.rbegin(), parameters.rend());
      end = at;
    }
    depth += (letter == ')' || letter == '>' || letter == '}') - (letter == '(' || letter == '<' || letter == '{');
  }
  return std::nullopt;
}

}  // namespace whywait::model
