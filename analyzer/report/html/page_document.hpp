#pragma once

#include "analyzer/report/document.hpp"
#include "analyzer/report/json/writer.hpp"

namespace whywait::report {

/// Writes each part into an open JSON array, as a Block of page/report.ts.
class PageDocument final : public Document {
 public:
  explicit PageDocument(JsonWriter& json) : json_(json) {}

  void title(std::string_view text) override { words("title", "", text, Ink::Plain); }
  void verdict(std::string_view text) override { words("verdict", "", text, Ink::Plain); }
  void caution(std::string_view label, std::string_view text, Ink ink) override { words("item", label, text, ink); }
  void section(std::string_view id, std::string_view title, std::string_view remark) override;
  void paragraph(std::string_view text, Ink ink) override { words("paragraph", "", text, ink); }
  void item(std::string_view label, std::string_view text, Ink ink) override { words("item", label, text, ink); }
  void table(const Table& table) override;
  void bars(const Bars& bars) override;
  void card(const Card& card) override;
  void timeline(std::string_view title, const analysis::Sketch& sketch) override;

 private:
  void words(std::string_view kind, std::string_view label, std::string_view text, Ink ink);
  void change(const Card::Change& change);

  JsonWriter& json_;
};

/// A field whose text may come from the traced program.
void write_shown(JsonWriter& json, std::string_view key, std::string_view text);
void write_shown(JsonWriter& json, std::string_view key, const std::vector<std::string>& texts);

}  // namespace whywait::report
