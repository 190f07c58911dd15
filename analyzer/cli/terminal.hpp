#pragma once

#include <chrono>
#include <cstdio>
#include <mutex>

#include "analyzer/report/text/page.hpp"

namespace whywait::cli {

/// Colour only on a terminal and without NO_COLOR; block characters only in a UTF-8 locale. Null is a file.
report::Style style_for(std::FILE* stream);

/// Writes "whywait: SENTENCE" on stderr, with anything unprintable spelt out.
void tell(std::string_view sentence);

/// A line on stderr that shows once the work has taken a second, if that is a terminal, and is erased at the end.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ~ProgressLine();

  /// May be called from any thread.
  void show(std::string_view doing, double share);

 private:
  std::mutex mutex_;
  std::chrono::steady_clock::time_point due_ = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  bool shown_ = false;
};

}  // namespace whywait::cli
