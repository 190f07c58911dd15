#pragma once

#include <array>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include "analyzer/model/basics.hpp"

namespace whywait::import {

/// Numbers tuples of N integers in the order in which they are first seen.
template <std::size_t N, typename Row = model::Index>
class Interner {
 public:
  using Key = std::array<std::int64_t, N>;

  Row intern(const Key& key) {
    // Neighbouring records mostly repeat their key.
    if (latest_ == model::kNone || !Equal()(keys_[latest_], key)) {
      const auto [entry, added] = rows_.try_emplace(key, Row(size()));
      if (added) keys_.push_back(key);
      latest_ = entry->second;
    }
    return latest_;
  }

  Row find(const Key& key) const {
    const auto found = rows_.find(key);
    return found == rows_.end() ? model::kNone : found->second;
  }

  const Key& operator[](Row row) const { return keys_[row]; }
  model::Index size() const { return static_cast<model::Index>(keys_.size()); }

 private:
  struct Hash {
    std::size_t operator()(const Key& key) const noexcept {
      std::uint64_t hash = 0;
      for (const std::int64_t part : key) hash = (hash ^ (hash >> 29) ^ part) * 0x9e3779b97f4a7c15;
      return hash;
    }
  };

  /// std::array's own comparison calls memcmp, which is slow for so few bytes.
  struct Equal {
    bool operator()(const Key& a, const Key& b) const {
      std::int64_t difference = 0;
      for (std::size_t part = 0; part < N; ++part) difference |= a[part] ^ b[part];
      return difference == 0;
    }
  };

  std::conditional_t<std::is_integral_v<Row>, std::vector<Key>, model::Table<Row, Key>> keys_;
  std::unordered_map<Key, Row, Hash, Equal> rows_;
  Row latest_ = model::kNone;
};

/// Remembers what was worked out from a text.
template <typename Value>
class TextCache {
 public:
  template <typename Compute>
  const Value& get(std::string_view text, Compute compute) {
    auto found = values_.find(text);
    if (found == values_.end()) found = values_.emplace(text, compute(text)).first;
    return found->second;
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::unordered_map<std::string, Value, Hash, std::equal_to<>> values_;
};

}  // namespace whywait::import
