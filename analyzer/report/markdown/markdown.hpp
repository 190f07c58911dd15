#pragma once

#include "analyzer/report/document.hpp"

namespace whywait::report {

/// GitHub's Markdown, to paste into a pull request.
class MarkdownDocument final : public Document {
 public:
  std::string take() { return std::move(text_); }

  void title(std::string_view text) override;
  void verdict(std::string_view text) override;
  void caution(std::string_view label, std::string_view text, Ink ink) override { item(label, text, ink); }
  void section(std::string_view id, std::string_view title, std::string_view remark) override;
  void paragraph(std::string_view text, Ink ink) override;
  void item(std::string_view label, std::string_view text, Ink ink) override;
  void table(const Table& table) override;
  void bars(const Bars& bars) override;
  void card(const Card& card) override;
  void timeline(std::string_view title, const analysis::Sketch& sketch) override;
  void gap() override { in_list_ = false; }

 private:
  void block(std::string_view lines);
  void code(std::string_view text);

  std::string text_;
  bool in_list_ = false;
};

/// One line that renders as exactly this text: no markup, link, mention, emoji or mathematics.
std::string markdown_text(std::string_view text);

}  // namespace whywait::report
