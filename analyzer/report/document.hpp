#pragma once

#include <vector>

#include "analyzer/report/text/page.hpp"

namespace whywait::report {

struct Table {
  struct Column {
    std::string title;
    bool numeric = true;
  };
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
};

/// What text and Markdown have in common, so that a report is written once for both. Each escapes all that it is given.
class Document {
 public:
  virtual ~Document() = default;

  virtual void title(std::string_view text) = 0;
  virtual void heading(std::string_view text) = 0;
  virtual void paragraph(std::string_view text, Ink ink) = 0;
  /// A remark under a label, such as "Warning:".
  virtual void item(std::string_view label, std::string_view text, Ink ink) = 0;
  virtual void table(const Table& table) = 0;
  /// May have several lines.
  virtual void code(std::string_view text) = 0;
  /// A command for the reader's own terminal, where the trace is.
  virtual void command(std::string_view line) = 0;
  /// Sets what follows apart from what went before.
  virtual void gap() = 0;
};

}  // namespace whywait::report
