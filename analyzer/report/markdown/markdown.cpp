#include "analyzer/report/markdown/markdown.hpp"

#include <algorithm>
#include <cctype>

#include "analyzer/model/text.hpp"

namespace whywait::report {
namespace {

bool is_alphanumeric(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }

/// Whether the character between these two parts of a line would be taken for markup.
bool is_markup(std::string_view before, char letter, std::string_view after) {
  const char previous = before.empty() ? ' ' : before.back(), next = after.empty() ? ' ' : after.front();
  const bool after_number = !before.empty() && before.find_first_not_of("0123456789") == std::string_view::npos;
  switch (letter) {
    case '_': return !is_alphanumeric(previous) || !is_alphanumeric(next);
    case '>': return previous != '-' || next != ' ';
    case '-':
    case '+':
    case '=': return before.empty() && !is_alphanumeric(next);
    case '.': return before.ends_with("www") || (after_number && next == ' ');
    case ')': return after_number;
    default: return std::string_view("\\`*[]<|#~&$").find(letter) != std::string_view::npos;
  }
}

/// GitHub finds mentions, references, addresses and emoji after it has removed backslashes.
bool starts_a_reference(char letter, std::string_view after) {
  if (after.empty() || after.front() == ' ') return false;
  if (letter != ':') return letter == '@' || letter == '#';
  const std::size_t end = after.find_first_of(": ");
  return after.starts_with("//") ||
         (end != std::string_view::npos && end > 0 && after[end] == ':' && !after.substr(end).starts_with("::"));
}

}  // namespace

std::string markdown_text(std::string_view text) {
  const std::string shown = printable(text.substr(std::min(text.size(), text.find_first_not_of(' '))));
  const std::string_view line = shown;
  std::string escaped;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (is_markup(line.substr(0, at), line[at], line.substr(at + 1))) escaped += '\\';
    escaped += line[at];
    if (starts_a_reference(line[at], line.substr(at + 1))) escaped += "&#8288;";  // A word joiner, which is invisible.
  }
  return escaped;
}

void MarkdownDocument::block(std::string_view lines) {
  text_.append(text_.empty() ? "" : "\n").append(lines).append("\n");
  in_list_ = false;
}

void MarkdownDocument::title(std::string_view text) { block("## " + markdown_text(text)); }

void MarkdownDocument::heading(std::string_view text) { block("### " + markdown_text(text)); }

void MarkdownDocument::paragraph(std::string_view text, Ink /*ink*/) { block(markdown_text(text)); }

void MarkdownDocument::item(std::string_view label, std::string_view text, Ink /*ink*/) {
  label = label.substr(0, label.find_last_not_of(' ') + 1);
  const std::string line = format("- **{}** {}", markdown_text(label), markdown_text(text));
  in_list_ ? void(text_.append(line).append("\n")) : block(line);
  in_list_ = true;
}

void MarkdownDocument::table(const Table& table) {
  std::string titles = "|", rule = "|", rows;
  for (const Table::Column& column : table.columns) {
    titles += format(" {} |", markdown_text(column.title));
    rule += column.numeric ? " --: |" : " --- |";
  }
  for (const auto& row : table.rows) {
    rows += "\n|";
    for (const std::string& cell : row) rows += format(" {} |", markdown_text(cell));
  }
  block(format("{}\n{}{}", titles, rule, rows));
}

void MarkdownDocument::code(std::string_view text) {
  if (text.empty()) return;
  std::string fence = "```", lines;
  while (text.find(fence) != std::string_view::npos) fence += fence;
  while (!text.empty()) {
    const std::size_t end = std::min(text.size(), text.find('\n'));
    lines += printable(text.substr(0, end)) + "\n";
    text.remove_prefix(std::min(text.size(), end + 1));
  }
  block(format("{}\n{}{}", fence, lines, fence));
}

}  // namespace whywait::report
