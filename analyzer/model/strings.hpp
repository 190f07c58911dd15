#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "analyzer/model/basics.hpp"

namespace whywait::model {

/// An interned string. Id 0 is the empty one.
using StringId = Index;

/// Holds valid UTF-8, which may still contain control characters: renderers escape them.
class Strings {
 public:
  Strings() { intern(""); }
  Strings(Strings&&) noexcept = default;
  Strings& operator=(Strings&&) noexcept = default;

  StringId intern(std::string_view text);
  std::optional<StringId> find(std::string_view text) const;
  const std::string& operator[](StringId id) const { return texts_[id]; }
  Index size() const { return static_cast<Index>(texts_.size()); }

 private:
  std::deque<std::string> texts_;  // A deque keeps the keys of ids_ in place.
  std::unordered_map<std::string_view, StringId> ids_;
};

}  // namespace whywait::model
