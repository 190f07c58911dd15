#pragma once

#include <set>

#include "analyzer/report/document.hpp"

namespace whywait::report {

class TextDocument final : public Document {
 public:
  explicit TextDocument(Style style) : page_(style), held_back_(style) {}

  std::string take();

  void title(std::string_view text) override { page_.paragraph("", text, Ink::Bold); }
  void verdict(std::string_view text) override { page_.paragraph("", text, Ink::Bold); }
  void caution(std::string_view label, std::string_view text, Ink ink) override;
  void section(std::string_view id, std::string_view title, std::string_view remark) override;
  void paragraph(std::string_view text, Ink ink) override { page_.paragraph("", text, ink); }
  void item(std::string_view label, std::string_view text, Ink ink) override;
  void table(const Table& table) override;
  void bars(const Bars& bars) override;
  void card(const Card& card) override;
  void timeline(std::string_view title, const analysis::Sketch& sketch) override;
  void command(std::string_view line) override;
  void gap() override { page_.blank(); }

 private:
  void change(const Card::Change& change);
  void release_cautions();

  Page page_;
  Page held_back_;  // Cautions that would push the first finding down.
  std::set<std::string> suggested_;
  bool has_findings_ = false;
};

}  // namespace whywait::report
