#include "analyzer/report/text/text_document.hpp"

#include <algorithm>
#include <numeric>

#include "analyzer/model/text.hpp"

namespace whywait::report {
namespace {

constexpr std::string_view kGutter = "  ";

/// As wide as their cells, less what the widest must give up to fit the page.
std::vector<std::size_t> column_widths(const Table& table) {
  std::vector<std::size_t> widths;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    std::size_t width = columns(table.columns[column].title);
    for (const auto& row : table.rows) width = std::max(width, columns(printable(row[column])));
    widths.push_back(std::min(width, Page::kWidth));
  }
  while (std::accumulate(widths.begin(), widths.end(), kGutter.size() * widths.size()) > Page::kWidth)
    --*std::max_element(widths.begin(), widths.end());
  return widths;
}

}  // namespace

void TextDocument::heading(std::string_view text) {
  page_.blank();
  page_.paragraph("", text, Ink::Bold);
}

void TextDocument::item(std::string_view label, std::string_view text, Ink ink) {
  page_.paragraph(format("{} ", label), text, ink);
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
  for (const auto& row : table.rows) page_.raw(line_of(row));
}

void TextDocument::code(std::string_view text) {
  while (!text.empty()) {
    const std::size_t end = std::min(text.size(), text.find('\n'));
    page_.paragraph("  ", text.substr(0, end), Ink::Cyan);
    text.remove_prefix(std::min(text.size(), end + 1));
  }
}

}  // namespace whywait::report
