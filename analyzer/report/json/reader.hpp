#pragma once

#include <functional>
#include <vector>

#include "analyzer/model/basics.hpp"
#include "analyzer/report/json/writer.hpp"

namespace whywait::report {

/// A value of a parsed document, behind a light header. A missing key reads as null. Asking for the wrong type throws
/// an InputError that gives the value's path.
class JsonValue {
 public:
  /// Parse, and show the root to `use`. Gzip, comments, trailing commas, byte order marks and UTF-16 are understood.
  static void read_file(const std::string& path, const std::function<void(const JsonValue&)>& use);
  static void read_text(const std::string& text, const std::function<void(const JsonValue&)>& use);
  /// Shows the keys of a file's outermost object for as long as `see` returns true, and the file is sound.
  static void scan_keys(const std::string& path, const std::function<bool(std::string_view)>& see);

  explicit operator bool() const;
  JsonValue operator[](std::string_view key) const;
  /// Of an array and of an object, where a key may not repeat. Null has none.
  std::vector<JsonValue> items() const;
  std::vector<std::string> keys() const;

  /// Empty for null.
  std::string text() const;
  std::vector<std::string> texts() const;
  /// A number's digits, too.
  std::string text_or_number() const;
  bool boolean() const;
  /// A whole number of either sign, within the limits of a time.
  std::int64_t time() const;
  /// These are never negative.
  double real() const;
  std::int64_t whole(std::int64_t most = model::kMaxTime) const;
  std::optional<double> maybe_real() const { return *this ? std::optional(real()) : std::nullopt; }
  template <typename Whole>
  std::optional<Whole> maybe(std::int64_t most) const {
    return *this ? std::optional(static_cast<Whole>(whole(most))) : std::nullopt;
  }

  void write(JsonWriter& json) const;
  [[noreturn]] void refuse(std::string_view problem) const;

 private:
  JsonValue(const void* value, std::string path) : value_(value), path_(std::move(path)) {}

  std::optional<std::int64_t> integer() const;

  const void* value_;
  std::string path_;
};

}  // namespace whywait::report
