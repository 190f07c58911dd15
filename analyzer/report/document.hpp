#pragma once

#include <vector>

#include "analyzer/analysis/result/result.hpp"
#include "analyzer/report/text/page.hpp"

namespace whywait::report {

/// The key of a kind of operation, a cause or a part of the critical path. Each format has a colour for it.
using Paint = std::string_view;

struct Table {
  struct Column {
    std::string title;
    bool numeric = true;
  };
  struct Cell {
    Cell(std::string words) : text(std::move(words)) {}  // NOLINT(google-explicit-constructor): most are only words.
    Cell(std::string words, double part, Paint colour) : text(std::move(words)), share(part), paint(colour) {}

    std::string text;
    std::optional<double> share;  // For a format that can draw it beside the text.
    Paint paint;
  };
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
  std::vector<std::size_t> processes;  // The member of the job that each row is about, if they are.
};

struct Bars {
  struct Bar {
    std::string label;
    double share = 0;
    std::string figure;  // That share in words.
    Paint paint;
    std::string note;
  };
  std::string title, remark;
  std::vector<Bar> rows;
};

/// The findings of one number: one change, or several that gain only together.
struct Card {
  struct Change {
    std::string letter;  // Empty for the only one.
    std::string fix;
    std::string_view cause, safety;
    bool conditional = false;
    std::string diagnosis;
    std::vector<std::string> sites;
    std::string code;
    std::string condition_label, condition;
    std::string command;
    std::size_t process = 0, row = 0;  // Where in the job it is.

    std::string title() const;
  };
  int number = 0;
  std::string title;  // With its safety.
  double gain = 0;
  std::string saving;     // "-37%"
  std::string times;      // "1.36 ms -> 858 us per step (-37%)"
  std::string range;      // Of the gain, and how it relates to the other findings.
  std::string scope;      // Which of a job's processes have it; may be empty.
  std::string predicted;  // A title for its predicted timeline.
  bool upper_bound = false;
  std::vector<Change> changes;
};

/// A report is worded once, into this. Text, Markdown and the page only lay it out, and each escapes all that it is
/// given.
class Document {
 public:
  virtual ~Document() = default;

  virtual void title(std::string_view text) = 0;
  virtual void verdict(std::string_view text) = 0;
  /// A remark that belongs above the findings. A format that has only so many lines there may put it below them.
  virtual void caution(std::string_view label, std::string_view text, Ink ink) = 0;
  /// `id` is stable. The findings' section has no title in a format whose cards speak for themselves.
  virtual void section(std::string_view id, std::string_view title, std::string_view remark) = 0;
  virtual void paragraph(std::string_view text, Ink ink) = 0;
  /// A remark under a label, such as "Warning:".
  virtual void item(std::string_view label, std::string_view text, Ink ink) = 0;
  virtual void table(const Table& table) = 0;
  virtual void bars(const Bars& bars) = 0;
  virtual void card(const Card& card) = 0;
  /// The page draws its whole timeline in place of this.
  virtual void timeline(std::string_view title, const analysis::Sketch& sketch) = 0;
  /// A command for the reader's own terminal, where the trace is. The other formats travel without it.
  virtual void command(std::string_view /*line*/) {}
  /// Sets what follows apart from what went before.
  virtual void gap() {}
};

inline constexpr std::string_view kFindingsSection = "findings";

/// The lines of a snippet.
std::vector<std::string_view> lines_of(std::string_view text);

}  // namespace whywait::report
