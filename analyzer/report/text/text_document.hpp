#pragma once

#include "analyzer/report/document.hpp"

namespace whywait::report {

class TextDocument final : public Document {
 public:
  explicit TextDocument(Page& page) : page_(page) {}

  void title(std::string_view text) override { heading(text); }
  void heading(std::string_view text) override;
  void paragraph(std::string_view text, Ink ink) override { page_.paragraph("", text, ink); }
  void item(std::string_view label, std::string_view text, Ink ink) override;
  void table(const Table& table) override;
  void code(std::string_view text) override;
  void command(std::string_view line) override { page_.command("  ", line); }
  void gap() override { page_.blank(); }

 private:
  Page& page_;
};

}  // namespace whywait::report
