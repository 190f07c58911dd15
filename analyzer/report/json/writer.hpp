#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace whywait::report {

/// RapidJSON's writer behind a light header. Whatever is not known, or not a number, is written as null.
class JsonWriter {
 public:
  explicit JsonWriter(bool indented = true);
  ~JsonWriter();

  /// The document, once its outermost value is complete.
  std::string take();
  /// Forgets what has been written so far, and gives its size.
  std::size_t discard();
  JsonWriter& key(std::string_view name);
  void null();

  template <typename Value>
  void value(const Value& item) {
    if constexpr (std::is_same_v<Value, bool>) {
      boolean(item);
    } else if constexpr (std::is_floating_point_v<Value>) {
      real(item);
    } else if constexpr (std::is_unsigned_v<Value>) {
      natural(item);
    } else if constexpr (std::is_integral_v<Value>) {
      integer(item);
    } else {
      text(item);
    }
  }
  template <typename Value>
  void value(const std::optional<Value>& item) {
    item ? value(*item) : null();
  }
  template <typename Value>
  void field(std::string_view name, const Value& item) {
    key(name).value(item);
  }
  /// Null for an empty text.
  void field_or_null(std::string_view name, std::string_view item) {
    item.empty() ? key(name).null() : field(name, item);
  }

  template <typename Body>
  void object(Body body) {
    open('{');
    body();
    close('}');
  }
  template <typename Body>
  void list(Body body) {
    open('[');
    body();
    close(']');
  }
  template <typename Items, typename Each>
  void array(const Items& items, Each each) {
    list([&] {
      for (const auto& item : items) each(item);
    });
  }
  template <typename Items>
  void array(const Items& items) {
    array(items, [&](const auto& item) { value(item); });
  }

 private:
  void open(char bracket);
  void close(char bracket);
  void boolean(bool item);
  void real(double item);
  void natural(std::uint64_t item);
  void integer(std::int64_t item);
  void text(std::string_view item);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace whywait::report
