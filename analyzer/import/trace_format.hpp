#pragma once

#include <optional>
#include <string>

#include "analyzer/model/error.hpp"
#include "analyzer/model/process.hpp"

/// Telling files apart by content. Below `read_trace` and `find_traces`, an error's text is what follows the file's
/// name in a sentence: "is empty".
namespace whywait::import {

class Database;

/// The file may be sound, but it is something else.
class NotATrace : public model::InputError {
 public:
  enum class Kind : std::uint8_t {
    Unknown,    // It may be what is left of a trace.
    Unrelated,  // A report, a log, or anything else that is known to be none.
    Packed,     // It may hold one.
    Profile,    // Another profiler's, or one that has yet to be exported.
  };

  NotATrace(Kind of_kind, const std::string& text) : model::InputError(text), kind(of_kind) {}

  Kind kind;
};

enum class Container : std::uint8_t { Sqlite, Json, NsysReport };

inline constexpr std::string_view kNsysReportMagic = "NVIDIA Tegra Profiler Report";

/// Throws for a file that is missing, too large, or of another kind.
Container container_of(const std::string& path);

/// Throws for a database that neither whywait nor Nsight Systems made, or that a newer whywait did.
model::Source source_of(const Database& database);

/// Up to `count` bytes; nothing, with errno set, if the file cannot be read.
std::optional<std::string> first_bytes(const std::string& path, std::size_t count);

}  // namespace whywait::import
