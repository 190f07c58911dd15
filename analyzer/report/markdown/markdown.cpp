#include "analyzer/report/markdown/markdown.hpp"

#include <algorithm>
#include <cctype>

#include "analyzer/model/text.hpp"
#include "analyzer/report/text/text.hpp"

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

void MarkdownDocument::verdict(std::string_view text) { block(format("**{}**", markdown_text(text))); }

void MarkdownDocument::section(std::string_view id, std::string_view title, std::string_view remark) {
  if (id == kFindingsSection) return gap();
  block("### " + markdown_text(remark.empty() ? std::string(title) : format("{}, {}", title, remark)));
}

void MarkdownDocument::paragraph(std::string_view text, Ink /*ink*/) { block(markdown_text(text)); }

void MarkdownDocument::item(std::string_view label, std::string_view text, Ink /*ink*/) {
  label = label.substr(0, label.find_last_not_of(' ') + 1);
  const std::string line =
      format("- {}{}", label.empty() ? "" : format("**{}** ", markdown_text(label)), markdown_text(text));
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
    for (const Table::Cell& cell : row) rows += format(" {} |", markdown_text(cell.text));
  }
  block(format("{}\n{}{}", titles, rule, rows));
}

void MarkdownDocument::bars(const Bars& bars) {
  Table shares{{{bars.title, false}, {"share"}, {bars.remark, false}}};
  for (const Bars::Bar& bar : bars.rows) shares.rows.push_back({bar.label, bar.figure, bar.note});
  table(shares);
}

void MarkdownDocument::card(const Card& card) {
  block("### " + markdown_text(format("{}. {}", card.number, card.title)));
  paragraph(format("{}; {}", card.times, card.range), Ink::Plain);
  if (!card.scope.empty()) item("In:", card.scope, Ink::Plain);
  for (const Card::Change& change : card.changes) {
    if (!change.letter.empty()) block("#### " + markdown_text(format("{}) {}", change.letter, change.title())));
    paragraph(change.diagnosis, Ink::Plain);
    std::string sites;
    for (const std::string& site : change.sites) sites += (sites.empty() ? "" : "; ") + site;
    if (!sites.empty()) item("At:", sites, Ink::Plain);
    if (!change.condition.empty()) item(change.condition_label, change.condition, Ink::Plain);
    code(change.code);
  }
}

void MarkdownDocument::timeline(std::string_view title, const analysis::Sketch& sketch) {
  if (sketch.lanes.empty()) return;
  section("timeline", title, "");
  Page page({});
  write_sketch(page, sketch);
  code(page.take());
}

void MarkdownDocument::code(std::string_view text) {
  if (text.empty()) return;
  std::string fence = "```", lines;
  while (text.find(fence) != std::string_view::npos) fence += fence;
  for (const std::string_view line : lines_of(text)) lines += printable(line) + "\n";
  block(format("{}\n{}{}", fence, lines, fence));
}

}  // namespace whywait::report
