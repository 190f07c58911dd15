#include "analyzer/cli/terminal.hpp"

#include <strings.h>
#include <unistd.h>

#include <cstring>

#include "analyzer/model/environment.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::cli {
namespace {

bool is_terminal(std::FILE* stream) {
  return stream != nullptr && isatty(fileno(stream)) != 0 && inherited("TERM") != "dumb";
}

}  // namespace

report::Style style_for(std::FILE* stream) {
  std::string locale;
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    if (locale.empty()) locale = inherited(name);
  }
  return {.colour = is_terminal(stream) && inherited("NO_COLOR").empty(),
          .unicode = strcasestr(locale.c_str(), "utf-8") != nullptr || strcasestr(locale.c_str(), "utf8") != nullptr};
}

void tell(std::string_view sentence) { std::fprintf(stderr, "whywait: %s\n", printable(sentence).c_str()); }

ProgressLine::~ProgressLine() {
  if (shown_) std::fprintf(stderr, "\r%s\r", std::string(report::Page::kWidth - 1, ' ').c_str());
}

void ProgressLine::show(std::string_view doing, double share) {
  const std::lock_guard lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (now < due_ || !is_terminal(stderr)) return;
  due_ = now + std::chrono::milliseconds(100);
  shown_ = true;
  std::fprintf(stderr, "\r%3.0f%% %s", 100 * share, report::fit(doing, report::Page::kWidth - 6).c_str());
}

}  // namespace whywait::cli
