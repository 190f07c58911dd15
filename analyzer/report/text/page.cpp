#include "analyzer/report/text/page.hpp"

#include <algorithm>
#include <array>

#include "analyzer/model/text.hpp"

namespace whywait::report {
namespace {

/// How many bytes of the text fit in `width` columns. East Asian scripts and emoji, from U+3000 on, take two each.
std::size_t bytes_within(std::string_view text, std::size_t width, std::size_t* used = nullptr) {
  std::size_t at = 0, taken = 0;
  for (; at < text.size(); ++at) {
    const auto byte = static_cast<std::uint8_t>(text[at]);
    const std::size_t needs = (byte & 0xc0) == 0x80 ? 0 : byte >= 0xe3 ? 2 : 1;
    if (taken + needs > width) break;
    taken += needs;
  }
  if (used != nullptr) *used = taken;
  return at;
}

/// Takes a line's worth off the front, at a space if there is one.
std::string_view take_line(std::string_view& text, std::size_t width) {
  std::size_t cut = bytes_within(text, width);
  if (const std::size_t space = text.rfind(' ', cut);
      cut < text.size() && space != std::string_view::npos && space > text.find_first_not_of(' ')) {
    // A number stays with its unit.
    const std::size_t before = text.rfind(' ', space - 1);
    const bool number = std::isdigit(static_cast<unsigned char>(text[space - 1])) != 0 &&
                        std::min(text.size(), text.find(' ', space + 1)) - space <= 5;
    cut = number && before != std::string_view::npos && before > width / 2 ? before : space;
  }
  const std::string_view line = text.substr(0, cut);
  text.remove_prefix(cut);
  return line;
}

}  // namespace

std::size_t columns(std::string_view text) {
  std::size_t used = 0;
  bytes_within(text, 2 * text.size(), &used);
  return used;
}

std::string fit(std::string_view text, std::size_t width) {
  std::string shown = printable(text);
  if (columns(shown) > width)
    shown = shown.substr(0, bytes_within(shown, width - std::min<std::size_t>(width, 2))) + "..";
  return shown.append(width - std::min(width, columns(shown)), ' ');
}

std::string shell_word(std::string_view text) {
  const auto plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("_-./:=+,@").find(letter) != std::string_view::npos;
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), plain)) return std::string(text);
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

std::size_t Page::lines() const { return std::count(text_.begin(), text_.end(), '\n'); }

void Page::blank() {
  if (!text_.empty() && !text_.ends_with("\n\n")) text_ += '\n';
}

void Page::raw(std::string_view line) { text_.append(line.substr(0, line.find_last_not_of(' ') + 1)).append("\n"); }

void Page::paragraph(std::string_view lead, std::string_view text, Ink ink) {
  const std::string shown = printable(text);
  const std::size_t indent = columns(lead);
  std::string margin(lead);
  std::string_view rest = shown;
  do {
    raw(inked(margin + std::string(take_line(rest, kWidth - indent)), ink));
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(' ')));
    margin.assign(indent, ' ');
  } while (!rest.empty());
}

void Page::command(std::string_view lead, std::string_view line) {
  const std::string shown = printable(line);
  std::string margin(lead);
  // A backslash continues nothing inside quotes, so such a command stays whole.
  const bool breakable = shown.find('\'') == std::string::npos;
  std::string_view rest = shown;
  while (breakable && columns(margin) + columns(rest) > kWidth) {
    const std::string_view part = take_line(rest, kWidth - columns(margin) - 2);
    raw(margin + inked(std::string(part) + (rest.starts_with(' ') ? " \\" : "\\"), Ink::Dim));
    margin.assign(rest.starts_with(' ') ? columns(lead) + 1 : 0, ' ');
  }
  raw(margin + inked(rest, Ink::Dim));
}

std::string Page::inked(std::string_view text, Ink ink) const {
  static constexpr std::array kCodes{"0", "1", "2", "31", "32", "33", "34", "35", "36"};
  if (!style_.colour || ink == Ink::Plain) return std::string(text);
  return format("\x1b[{}m{}\x1b[0m", kCodes[static_cast<std::size_t>(ink)], text);
}

}  // namespace whywait::report
