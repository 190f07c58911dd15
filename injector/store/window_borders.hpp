#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <vector>

namespace whywait::injector {

/// Tells by its correlation whether an operation was issued inside a window, where CUPTI has lingered after one.
class WindowBorders {
 public:
  void add_border(std::int64_t correlation, bool opens) { borders_[correlation] = opens; }
  void add_window_end(std::int64_t time);
  /// A thread may be held up between getting its correlation and marking a border with it, so a border can lie among
  /// the window's own calls. Those count wherever it lies.
  void add_logged_call(std::int64_t start, std::int64_t correlation);

  bool has_any() const { return !borders_.empty(); }
  bool is_inside(std::int64_t correlation) const;

 private:
  struct Logged {
    std::int64_t lowest = std::numeric_limits<std::int64_t>::max(), highest = std::numeric_limits<std::int64_t>::min();
  };

  std::map<std::int64_t, bool> borders_;
  std::vector<std::int64_t> ends_;
  std::vector<Logged> logged_{1};  // Before each of those ends, and after the last.
};

}  // namespace whywait::injector
