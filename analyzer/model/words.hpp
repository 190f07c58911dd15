#pragma once

#include <algorithm>
#include <string_view>

namespace whywait {

/// Whether `test` holds for any of the space-separated `words`.
template <typename Test>
bool any_word(std::string_view words, Test test) {
  while (!words.empty()) {
    const std::string_view word = words.substr(0, words.find(' '));
    if (test(word)) return true;
    words.remove_prefix(std::min(word.size() + 1, words.size()));
  }
  return false;
}

inline bool is_one_of(std::string_view text, std::string_view words) {
  return any_word(words, [&](std::string_view word) { return text == word; });
}
inline bool starts_with_any(std::string_view text, std::string_view words) {
  return any_word(words, [&](std::string_view word) { return text.starts_with(word); });
}
inline bool contains_any(std::string_view text, std::string_view words) {
  return any_word(words, [&](std::string_view word) { return text.find(word) != std::string_view::npos; });
}

}  // namespace whywait
