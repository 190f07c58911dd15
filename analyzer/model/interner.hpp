#pragma once

#include <array>
#include <type_traits>
#include <vector>

#include "analyzer/model/ids.hpp"

namespace whywait::model {

/// Numbers tuples of N integers in the order in which they are first seen. It is asked once or more for each record,
/// where a std::unordered_map's division and pointers would take most of a pass's time.
template <std::size_t N, typename Row = Index>
class Interner {
 public:
  using Key = std::array<std::int64_t, N>;

  Row intern(const Key& key) {
    // Neighbouring records mostly repeat their key, and a long one is dear to hash.
    if (N > 1 && latest_ != kNone && equal(keys_[latest_], key)) return latest_;
    Row& slot = slots_[slot_of(key)];
    return latest_ = slot != kNone ? slot : add(key, slot);
  }

  /// kNone for a key that has not been interned.
  Row find(const Key& key) const { return slots_[slot_of(key)]; }

  const Key& operator[](Row row) const { return keys_[row]; }
  Index size() const { return static_cast<Index>(keys_.size()); }

 private:
  static constexpr int kFirstBits = 8;  // So that the usual few keys seldom collide.

  /// std::array's own comparison calls memcmp, which is slow for so few bytes.
  static bool equal(const Key& a, const Key& b) {
    for (std::size_t part = 0; part < N; ++part) {
      if (a[part] != b[part]) return false;
    }
    return true;
  }

  /// The one that holds the key's row, or else the empty one that would.
  std::size_t slot_of(const Key& key) const {
    constexpr std::uint64_t kGolden = 0x9e3779b97f4a7c15;
    std::uint64_t hash = 0;
    for (const std::int64_t part : key) hash = (hash + part) * kGolden;
    std::size_t slot = (N == 1 ? hash : (hash ^ hash >> 32) * kGolden) >> (64 - bits_);
    while (slots_[slot] != kNone && !equal(keys_[slots_[slot]], key)) slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }

  /// Out of line, so that `intern` is small enough to be inlined.
  [[gnu::noinline]] Row add(const Key& key, Row& slot) {
    const Row row = slot = Row(size());
    keys_.push_back(key);
    if (2 * keys_.size() > slots_.size()) {
      slots_.assign(std::size_t{1} << ++bits_, kNone);
      for (Index known = 0; known < size(); ++known) slots_[slot_of(keys_[Row(known)])] = Row(known);
    }
    return row;
  }

  std::conditional_t<std::is_integral_v<Row>, std::vector<Key>, Table<Row, Key>> keys_;
  int bits_ = kFirstBits;
  std::vector<Row> slots_ = std::vector<Row>(1 << kFirstBits, kNone);  // Never more than half full.
  Row latest_ = kNone;
};

/// A value for each tuple of N integers, in the order in which they are first seen. Adding one moves the others.
template <std::size_t N, typename Value>
class KeyedRows {
 public:
  using Key = typename Interner<N>::Key;

  Value& operator[](const Key& key) {
    const Index row = keys_.intern(key);
    return row < values_.size() ? values_[row] : values_.emplace_back();
  }

  /// Null for a key that has none.
  const Value* find(const Key& key) const {
    const Index row = keys_.find(key);
    return row == kNone ? nullptr : &values_[row];
  }

  std::vector<Value>& values() { return values_; }

 private:
  Interner<N> keys_;
  std::vector<Value> values_;
};

/// A hash, or another number that may use all 64 bits, as a part of a key.
constexpr std::int64_t key_part(std::uint64_t bits) { return static_cast<std::int64_t>(bits); }

}  // namespace whywait::model
