#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace whywait::stacks {

/// Which line each instruction of a Python code object belongs to, decoded from a copy of its co_linetable.
class LineTable {
 public:
  LineTable() = default;
  LineTable(int python_minor, std::string_view encoded, int first_line);

  /// An instruction without a line has that of the one before it, or 0. Nothing if `byte_offset` is outside the code.
  std::optional<int> line_at(std::ptrdiff_t byte_offset) const;
  std::size_t bytes() const { return spans_.size() * sizeof(Span); }

 private:
  struct Span {
    std::ptrdiff_t end;
    int line;
  };

  void decode_pairs(std::string_view encoded);
  void decode_locations(std::string_view encoded);
  void append(int bytes, std::optional<int> line);

  int first_line_ = 0;
  std::vector<Span> spans_;
};

}  // namespace whywait::stacks
