#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

namespace whywait::model {

/// A row of a table that has no id type of its own.
using Index = std::uint32_t;

/// No row, of any table.
struct None {
  constexpr operator Index() const { return std::numeric_limits<Index>::max(); }
};
inline constexpr None kNone;

/// A row of one table. Ids of different tables neither convert nor compare, and none comes after every row.
template <typename Tag>
class Id {
 public:
  constexpr Id() = default;
  constexpr Id(None) {}
  constexpr explicit Id(std::size_t row) : row_(static_cast<Index>(row)) {}

  constexpr Index row() const { return row_; }

  friend constexpr bool operator==(Id, Id) = default;
  friend constexpr auto operator<=>(Id, Id) = default;
  constexpr Id& operator++() { return ++row_, *this; }
  constexpr Id& operator--() { return --row_, *this; }
  constexpr Id operator+(Index rows) const { return Id(row_ + rows); }
  constexpr Id operator-(Index rows) const { return Id(row_ - rows); }
  constexpr Index operator-(Id earlier) const { return row_ - earlier.row_; }
  /// So many rows earlier, but not before the first.
  constexpr Id back(Index rows) const { return Id(row_ < rows ? 0 : row_ - rows); }

 private:
  Index row_ = kNone;
};

using OpId = Id<struct OpTag>;
using CallId = Id<struct CallTag>;
using StreamId = Id<struct StreamTag>;
using ThreadId = Id<struct ThreadTag>;

/// The ids from `first` up to `last`, for a range-based loop.
template <typename RowId>
struct IdRange {
  struct Iterator {
    RowId id;

    RowId operator*() const { return id; }
    void operator++() { ++id; }
    bool operator==(const Iterator&) const = default;
  };

  struct Reversed {
    struct Iterator {
      RowId after;

      RowId operator*() const { return after - 1; }
      void operator++() { --after; }
      bool operator==(const Iterator&) const = default;
    };

    IdRange range;

    Iterator begin() const { return {*range.end()}; }
    Iterator end() const { return {range.first}; }
  };

  RowId first, last;

  Iterator begin() const { return {first}; }
  Iterator end() const { return {last < first ? first : last}; }
  Reversed reversed() const { return {*this}; }
  bool contains(RowId id) const { return first <= id && id < last; }
  RowId middle() const { return first + (last - first) / 2; }
};

/// A vector that only its own kind of id can index.
template <typename RowId, typename Value>
class Table : public std::vector<Value> {
  using Rows = std::vector<Value>;

 public:
  using Rows::Rows;

  decltype(auto) operator[](RowId id) { return Rows::operator[](id.row()); }
  decltype(auto) operator[](RowId id) const { return Rows::operator[](id.row()); }

  RowId end_id() const { return RowId(Rows::size()); }
  IdRange<RowId> ids() const { return {RowId(0), end_id()}; }
  RowId add(Value value) {
    Rows::push_back(std::move(value));
    return end_id() - 1;
  }
};

}  // namespace whywait::model

template <typename Tag>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): it is for a type of our own, which the standard allows.
struct std::hash<whywait::model::Id<Tag>> {
  std::size_t operator()(whywait::model::Id<Tag> id) const noexcept { return id.row(); }
};
