#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace whywait::report {

struct Style {
  bool colour = false;
  bool unicode = false;
};

enum class Ink : std::uint8_t { Plain, Bold, Dim, Red, Green, Yellow, Blue, Magenta, Cyan };

/// Text for a terminal of 80 columns. All that comes from a trace is made printable here.
class Page {
 public:
  static constexpr std::size_t kWidth = 80;

  explicit Page(Style style) : style_(style) {}

  const Style& style() const { return style_; }
  std::string take() { return std::move(text_); }

  std::size_t lines() const;

  void blank();
  /// Wraps the text after `lead`, and indents its further lines as far.
  void paragraph(std::string_view lead, std::string_view text, Ink ink = Ink::Plain);
  /// A line that the caller has fitted and made printable.
  void raw(std::string_view line);
  /// A shell command, continued with backslashes where it is too long.
  void command(std::string_view lead, std::string_view line);
  std::string inked(std::string_view text, Ink ink) const;

 private:
  Style style_;
  std::string text_;
};

/// The columns that printable UTF-8 takes up.
std::size_t columns(std::string_view text);
/// Printable, and cut or padded to exactly this many columns.
std::string fit(std::string_view text, std::size_t width);
/// As one word of a shell command.
std::string shell_word(std::string_view text);

}  // namespace whywait::report
