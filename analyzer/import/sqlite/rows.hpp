#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct sqlite3_value;

namespace whywait::import {

/// One row of a scan, valid until the next.
class Row {
 public:
  /// Zero for NULL.
  std::int64_t operator[](int column) const { return words_[kFirstValue + column]; }
  /// Nothing for NULL, or for a value that is not a number.
  [[gnu::always_inline]] std::optional<std::int64_t> maybe(int column) const {
    return (words_[kNumbers] >> column & 1) != 0 ? std::optional((*this)[column]) : std::nullopt;
  }
  /// Empty for NULL, and in a column that is declared to hold integers.
  std::string_view text(int column) const {
    const int at = text_words_[column];
    return at == 0 ? std::string_view() : std::string_view(texts_ + words_[at], words_[at + 1]);
  }

 private:
  friend class Rows;
  // Its words: a bit for each column that holds a number, each column's value, and each text's start and length.
  static constexpr int kNumbers = 0, kFirstValue = 1;

  const std::int64_t* words_ = nullptr;
  const int* text_words_ = nullptr;
  const char* texts_ = nullptr;
};

/// What a scan asks a table for.
struct Selection {
  struct Column {
    std::string name;
    int place = 0;  // In a Row.
    bool may_be_text = false;
  };
  std::vector<Column> present;  // In the order in which SQLite is asked for them.
  int places = 0;               // Those that the table lacks read as NULL. At most 63.
};

/// Rows copied out of SQLite, so that one thread can fetch some while another visits earlier ones.
class Rows {
 public:
  explicit Rows(const Selection& selection);

  /// Takes the values of Selection::present.
  void add(sqlite3_value** values);
  void clear();

  std::size_t size() const { return size_; }
  Row operator[](std::size_t at) const {
    Row row;
    row.words_ = words_.data() + at * words_per_row_;
    row.text_words_ = text_words_.data();
    row.texts_ = texts_.data();
    return row;
  }

 private:
  std::vector<int> places_;
  std::vector<int> text_values_;  // Which of the values may be texts.
  std::vector<int> text_words_;   // By place: the word that holds its text's start, or 0.
  std::int64_t present_ = 0;      // A bit for each of `places_`.
  int words_per_row_;
  std::size_t size_ = 0;
  std::vector<std::int64_t> words_;
  std::string texts_;
};

/// Empty for NULL.
std::string_view value_text(sqlite3_value* value);

}  // namespace whywait::import
