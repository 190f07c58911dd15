#pragma once

#include <optional>

#include "analyzer/import/trace_format.hpp"

namespace whywait::import {

/// What a file is and what to do with it, if its first bytes or its name show it to be something that whywait cannot
/// read. The bytes of a gzipped file are those inside it.
std::optional<NotATrace> name_foreign_file(const std::string& path, std::string_view head, bool gzipped);

/// A file's name as it stands in a command that an error suggests.
std::string shell_word(const std::string& text);

/// XLA's profiler writes both JSON and protobuf, for JAX and for TensorFlow.
NotATrace xla_profile(std::string_view form);

}  // namespace whywait::import
