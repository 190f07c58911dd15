#include "analyzer/report/text/text_document.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analyzer/model/text.hpp"
#include "analyzer/report/text/text.hpp"

namespace whywait::report {
namespace {

constexpr std::string_view kGutter = "  ";
constexpr std::size_t kLinesBeforeFindings =
    9;  // With a pointer to the rest and a blank line, the first is on line 12.
constexpr std::size_t kSitesShown = 4;
constexpr std::size_t kBarLabel = 16, kBarWidth = 20, kBarNote = 35;

Ink ink_of(Paint paint) {
  if (paint == "compute" || paint == "sms") return Ink::Green;
  if (paint == "h2d" || paint == "link" || paint == "peer") return Ink::Blue;
  if (paint == "d2h") return Ink::Cyan;
  return paint.starts_with("collective") ? Ink::Magenta : Ink::Yellow;
}

std::string lead_of(std::string_view label) { return label.empty() ? "" : format("{} ", label); }

/// As wide as their cells, less what the widest must give up to fit the page.
std::vector<std::size_t> column_widths(const Table& table) {
  std::vector<std::size_t> widths;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    std::size_t width = columns(table.columns[column].title);
    for (const auto& row : table.rows) width = std::max(width, columns(printable(row[column].text)));
    widths.push_back(std::min(width, Page::kWidth));
  }
  while (std::accumulate(widths.begin(), widths.end(), kGutter.size() * widths.size()) > Page::kWidth)
    --*std::max_element(widths.begin(), widths.end());
  return widths;
}

}  // namespace

std::string TextDocument::take() {
  release_cautions();
  return page_.take();
}

void TextDocument::caution(std::string_view label, std::string_view text, Ink ink) {
  Page trial(page_.style());
  trial.paragraph(lead_of(label), text, ink);
  const bool fits = held_back_.lines() == 0 && page_.lines() + trial.lines() <= kLinesBeforeFindings;
  (fits || has_findings_ ? page_ : held_back_).paragraph(lead_of(label), text, ink);
}

void TextDocument::release_cautions() {
  std::string cautions = held_back_.take();
  held_back_ = Page(page_.style());
  if (cautions.empty()) return;
  page_.blank();
  cautions.pop_back();
  page_.raw(cautions);
}

void TextDocument::section(std::string_view id, std::string_view title, std::string_view remark) {
  if (id == kFindingsSection) {
    has_findings_ = true;
    if (held_back_.lines() > 0 && page_.lines() <= kLinesBeforeFindings)
      page_.paragraph("", "More warnings and notes follow the findings.", Ink::Yellow);
    return page_.blank();
  }
  release_cautions();
  page_.blank();
  page_.paragraph("", remark.empty() ? std::string(title) : format("{}, {}", title, remark), Ink::Bold);
}

void TextDocument::item(std::string_view label, std::string_view text, Ink ink) {
  page_.paragraph(lead_of(label), text, ink);
}

void TextDocument::table(const Table& table) {
  const std::vector<std::size_t> widths = column_widths(table);
  const auto line_of = [&](const std::vector<std::string>& cells) {
    std::string line;
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const std::size_t used = std::min(widths[column], columns(printable(cells[column])));
      const std::size_t indent = table.columns[column].numeric ? widths[column] - used : 0;
      line.append(kGutter).append(indent, ' ').append(fit(cells[column], widths[column] - indent));
    }
    return line.erase(line.find_last_not_of(' ') + 1);
  };
  std::vector<std::string> titles;
  titles.reserve(table.columns.size());
  for (const Table::Column& column : table.columns) titles.push_back(column.title);
  page_.raw(page_.inked(line_of(titles), Ink::Dim));
  for (const auto& row : table.rows) {
    std::vector<std::string> texts;
    texts.reserve(row.size());
    for (const Table::Cell& cell : row) texts.push_back(cell.text);
    page_.raw(line_of(texts));
  }
}

void TextDocument::bars(const Bars& bars) {
  page_.blank();
  page_.paragraph("  ", format("{}: {}", bars.title, bars.remark), Ink::Dim);
  for (const Bars::Bar& bar : bars.rows) {
    const auto filled = static_cast<std::size_t>(std::lround(std::clamp(bar.share, 0.0, 1.0) * kBarWidth));
    std::string full, empty;
    for (std::size_t at = 0; at < kBarWidth; ++at) {
      if (at < filled) full += page_.style().unicode ? "█" : "#";
      if (at >= filled) empty += page_.style().unicode ? "░" : ".";
    }
    page_.raw(format("  {}{}{} {:>5} {}", fit(bar.label, kBarLabel), page_.inked(full, ink_of(bar.paint)),
                     page_.inked(empty, Ink::Dim), bar.figure, fit(bar.note, kBarNote)));
  }
}

void TextDocument::card(const Card& card) {
  page_.blank();
  page_.paragraph(format("{}. ", card.number), card.title, Ink::Bold);
  page_.paragraph("   ", format("{}; {}", card.times, card.range), Ink::Green);
  if (!card.scope.empty()) page_.paragraph("   In: ", card.scope);
  for (const Card::Change& each : card.changes) change(each);
}

void TextDocument::change(const Card::Change& change) {
  if (!change.letter.empty()) page_.paragraph(change.letter + ") ", change.title(), Ink::Bold);
  page_.paragraph("   ", change.diagnosis);
  for (std::size_t at = 0; at < std::min(change.sites.size(), kSitesShown); ++at)
    page_.paragraph(at == 0 ? "   At: " : "       ", change.sites[at]);
  if (change.sites.size() > kSitesShown)
    page_.paragraph("       ", format("and {} more", change.sites.size() - kSitesShown));
  // Wrapped, a comment would no longer be one.
  for (const std::string_view line : lines_of(change.code))
    page_.raw("     " + page_.inked(printable(line), Ink::Cyan));
  if (!change.condition.empty())
    page_.paragraph(format("   {} ", change.condition_label), change.condition,
                    change.conditional ? Ink::Yellow : Ink::Plain);
  if (!change.command.empty()) page_.command("     ", change.command);
}

void TextDocument::timeline(std::string_view title, const analysis::Sketch& sketch) {
  if (sketch.lanes.empty()) return;
  section("timeline", title, "");
  write_sketch(page_, sketch);
}

void TextDocument::command(std::string_view line) {
  if (!line.empty() && suggested_.emplace(line).second) page_.command("  ", line);
}

}  // namespace whywait::report
