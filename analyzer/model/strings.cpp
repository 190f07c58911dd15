#include "analyzer/model/strings.hpp"

namespace whywait::model {

StringId Strings::intern(std::string_view text) {
  if (const auto known = find(text)) return *known;
  const StringId id = size();
  ids_.emplace(texts_.emplace_back(text), id);
  return id;
}

std::optional<StringId> Strings::find(std::string_view text) const {
  const auto found = ids_.find(text);
  if (found == ids_.end()) return std::nullopt;
  return found->second;
}

}  // namespace whywait::model
