#pragma once

#include <string>
#include <string_view>

namespace whywait::import {

/// The symbol itself, unless it is a mangled C++ name. One that is too long to spell out keeps its function's name, and
/// has a hash for its template arguments and parameters: "ns::eval<Add, #5f0e3a17>".
std::string demangled(std::string_view symbol);

}  // namespace whywait::import
