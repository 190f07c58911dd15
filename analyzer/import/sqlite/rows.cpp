#include "analyzer/import/sqlite/rows.hpp"

#include <sqlite3.h>

#include <iterator>

namespace whywait::import {
namespace {

bool zero_is_number(sqlite3_value* value) {
  const int type = sqlite3_value_type(value);
  return type == SQLITE_INTEGER || type == SQLITE_FLOAT || (type == SQLITE_TEXT && value_text(value) == "0");
}

}  // namespace

std::string_view value_text(sqlite3_value* value) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
  return text ? std::string_view(text, sqlite3_value_bytes(value)) : std::string_view();
}

Rows::Rows(const Selection& selection)
    : text_words_(selection.places), words_per_row_(Row::kFirstValue + selection.places) {
  for (const Selection::Column& column : selection.present) {
    places_.push_back(column.place);
    present_ |= std::int64_t{1} << column.place;
    if (!column.may_be_text) continue;
    text_values_.push_back(static_cast<int>(places_.size()) - 1);
    text_words_[column.place] = words_per_row_;
    words_per_row_ += 2;
  }
}

void Rows::add(sqlite3_value** values) {
  // The words are used again after `clear`. Those of a column that the table lacks stay zero.
  if (words_.size() == size_ * words_per_row_) words_.resize(words_.size() + words_per_row_);
  std::int64_t* const words = words_.data() + size_ * words_per_row_;
  std::int64_t numbers = present_;
  sqlite3_value** next = values;
  for (const int place : places_) {
    sqlite3_value* const value = *next++;
    const std::int64_t number = words[Row::kFirstValue + place] = sqlite3_value_int64(value);
    if (number == 0 && !zero_is_number(value)) numbers &= ~(std::int64_t{1} << place);
  }
  words[Row::kNumbers] = numbers;
  for (const int value : text_values_) {
    const std::string_view text = value_text(values[value]);
    const int at = text_words_[places_[value]];
    words[at] = std::ssize(texts_);
    words[at + 1] = std::ssize(text);
    texts_ += text;
  }
  ++size_;
}

void Rows::clear() {
  size_ = 0;
  texts_.clear();
}

}  // namespace whywait::import
