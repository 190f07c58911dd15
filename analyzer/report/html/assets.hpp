#pragma once

#include <string_view>

namespace whywait::report {

/// The files of generated/, which the build embeds through assets.cpp.in.
extern const std::string_view kPageScript;
extern const std::string_view kPageStyle;

}  // namespace whywait::report
