#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "analyzer/model/basics.hpp"
#include "analyzer/model/interner.hpp"

namespace whywait::import {

using model::Interner;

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
