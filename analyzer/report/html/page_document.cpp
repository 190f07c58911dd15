#include "analyzer/report/html/page_document.hpp"

#include "analyzer/model/text.hpp"

namespace whywait::report {

void write_shown(JsonWriter& json, std::string_view key, std::string_view text) { json.field(key, printable(text)); }

void write_shown(JsonWriter& json, std::string_view key, const std::vector<std::string>& texts) {
  json.key(key).array(texts, [&](const std::string& text) { json.value(printable(text)); });
}

void PageDocument::words(std::string_view kind, std::string_view label, std::string_view text, Ink ink) {
  static constexpr std::array kTones{"", "strong", "muted", "bad", "good", "warning", "", "", ""};
  json_.object([&] {
    json_.field("kind", kind);
    write_shown(json_, "label", label);
    write_shown(json_, "text", text);
    json_.field("tone", kTones[static_cast<std::size_t>(ink)]);
  });
}

void PageDocument::section(std::string_view id, std::string_view title, std::string_view remark) {
  json_.object([&] {
    json_.field("kind", "section");
    json_.field("id", id);
    write_shown(json_, "title", title);
    write_shown(json_, "remark", remark);
  });
}

void PageDocument::timeline(std::string_view /*title*/, const analysis::Sketch& /*sketch*/) {
  section("timeline", "Timeline", "times count from the start of the recorded work");
}

void PageDocument::table(const Table& table) {
  json_.object([&] {
    json_.field("kind", "table");
    json_.key("columns").array(table.columns, [&](const Table::Column& column) { json_.value(column.title); });
    json_.key("rows").array(table.rows, [&](const std::vector<Table::Cell>& row) {
      json_.array(row, [&](const Table::Cell& cell) {
        json_.object([&] {
          write_shown(json_, "text", cell.text);
          json_.field("share", cell.share);
          json_.field("paint", cell.paint);
        });
      });
    });
    json_.key("processes").array(table.processes);
  });
}

void PageDocument::bars(const Bars& bars) {
  json_.object([&] {
    json_.field("kind", "bars");
    json_.field("title", bars.title);
    json_.field("remark", bars.remark);
    json_.key("rows").array(bars.rows, [&](const Bars::Bar& bar) {
      json_.object([&] {
        json_.field("label", bar.label);
        json_.field("share", bar.share);
        json_.field("figure", bar.figure);
        json_.field("paint", bar.paint);
        json_.field("note", bar.note);
      });
    });
  });
}

void PageDocument::card(const Card& card) {
  json_.object([&] {
    json_.field("kind", "card");
    json_.field("number", card.number);
    write_shown(json_, "title", card.title);
    json_.field("gain", card.gain);
    json_.field("saving", card.saving);
    write_shown(json_, "times", card.times);
    write_shown(json_, "range", card.range);
    write_shown(json_, "scope", card.scope);
    json_.field("predicted", card.predicted);
    json_.field("upperBound", card.upper_bound);
    json_.key("changes").array(card.changes, [&](const Card::Change& each) { change(each); });
  });
}

void PageDocument::change(const Card::Change& change) {
  json_.object([&] {
    json_.field("letter", change.letter);
    write_shown(json_, "fix", change.fix);
    json_.field("cause", change.cause);
    json_.field("safety", change.safety);
    json_.field("conditional", change.conditional);
    write_shown(json_, "diagnosis", change.diagnosis);
    write_shown(json_, "sites", change.sites);
    json_.key("code").array(lines_of(change.code), [&](std::string_view line) { json_.value(printable(line)); });
    json_.field("conditionLabel", change.condition_label);
    write_shown(json_, "condition", change.condition);
    json_.field("process", change.process);
    json_.field("row", change.row);
  });
}

}  // namespace whywait::report
