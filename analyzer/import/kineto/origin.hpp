#pragma once

#include "analyzer/import/kineto/events.hpp"

namespace whywait::import::kineto {

enum class Category : std::uint8_t { Ignored, Kernel, Copy, Memset, Call, Sync, Range, Operator, Python, Overhead };

/// Ignored for all but the complete events of the kinds that are read.
Category category_of(const Record& event);

/// Tells Kineto's JSON from that of the many other tools which write the Trace Event Format.
class Origin {
 public:
  /// Throws NotATrace at an event that only another tool writes.
  void see(const Record& event);
  /// Whether an event that is Kineto's has been seen.
  bool is_known() const { return known_; }
  /// Throws NotATrace unless the events or the header were Kineto's.
  void require_kineto(const Record& header) const;

 private:
  bool known_ = false;
};

}  // namespace whywait::import::kineto
