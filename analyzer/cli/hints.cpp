#include "analyzer/cli/hints.hpp"

#include <filesystem>

#include "analyzer/model/text.hpp"

namespace whywait::cli {
namespace {

constexpr std::size_t kLongestPath = 50;  // With the command and an id, this fills a line.
constexpr std::string_view kVariable = "\"$trace\"";

std::string shortest_path(const std::string& path) {
  std::error_code ignored;
  const std::string relative = std::filesystem::relative(path, ignored);
  const std::string& best =
      !relative.empty() && relative.size() < path.size() && !relative.starts_with("..") ? relative : path;
  return best.starts_with('-') ? "./" + best : best;
}

/// What a page would spell out, such as an escape, is written as the shell's $'...' reads it back.
std::string pasteable_word(const std::string& text) {
  if (printable(text) == text) return report::shell_word(text);
  std::string word = "$'";
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    word += byte < ' ' || byte > '~' || letter == '\'' || letter == '\\' ? format("\\x{:02x}", byte)
                                                                         : std::string(1, letter);
  }
  return word + "'";
}

}  // namespace

Hints::Hints(const ReadOptions& options, const std::string& example, bool several) {
  for (const std::string& source : options.sources) reading_flags_ += " --source " + pasteable_word(source);
  for (const std::string& word : options.communication) reading_flags_ += " --communication " + pasteable_word(word);
  const std::string path = shortest_path(example);
  const std::size_t slash = path.rfind('/');
  if (pasteable_word(path).size() <= kLongestPath) return;
  if (!several) {
    abbreviated_ = path;
  } else if (slash != std::string::npos && slash > 2 * kVariable.size()) {
    abbreviated_ = path.substr(0, slash);
  }
}

std::string Hints::arguments(const model::Identity& identity, bool shares_file, const analysis::Scope& scope) const {
  const std::string& range = scope.range;
  const std::string path = shortest_path(identity.path);
  std::string text = pasteable_word(path);
  if (path == abbreviated_) text = kVariable;
  if (!abbreviated_.empty() && path.starts_with(abbreviated_ + "/"))
    text = format("{}{}", kVariable, pasteable_word(path.substr(abbreviated_.size())));
  if (shares_file && identity.pid) text += format(" --pid {}", *identity.pid);
  if (!range.empty()) text += (range.starts_with('-') ? " --range=" : " --range ") + pasteable_word(range);
  if (scope.phase != 0) text += format(" --phase {}", scope.phase);
  return text + reading_flags_;
}

std::string Hints::finish(const std::string& text, const report::Style& style) const {
  if (abbreviated_.empty() || text.find(kVariable) == std::string::npos) return text;
  report::Page last(style);
  last.paragraph("", "Before the commands above, run:", report::Ink::Dim);
  last.command("  ", "trace=" + pasteable_word(abbreviated_));
  return text + last.take();
}

}  // namespace whywait::cli
