#include "analyzer/report/document.hpp"

#include "analyzer/model/text.hpp"

namespace whywait::report {

std::string Card::Change::title() const { return format("{} [{}] ({})", fix, cause, safety); }

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size(), lines.back().size() + 1));
  }
  return lines;
}

}  // namespace whywait::report
