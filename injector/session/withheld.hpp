#pragma once

#include <cstdint>
#include <map>

#include "injector/events/buffers.hpp"

namespace whywait::injector {

/// The records that CUPTI holds back: all of a buffer, while one in it is unfinished. Forcing them out would cost the
/// unfinished ones their times for good, so they are read from copies. Ask only after an ordinary flush, which is when
/// CUPTI fills in times.
class Withheld {
 public:
  /// How many records each buffer has.
  using Extent = std::map<Buffers::Loan, std::size_t>;

  explicit Withheld(Buffers& buffers) : buffers_(buffers) {}

  /// Previews what has finished in the buffers that were held at the last call too. Once nothing has been issued
  /// (`last_work`, on the steady clock) or has finished for `timeout`, previews the rest as well, and returns true.
  bool show(std::int64_t last_work, std::int64_t timeout);

  Extent extent();
  std::size_t count_unfinished(const Extent& among);

 private:
  Buffers& buffers_;
  Extent finished_;  // Of those that were held at the last call.
  std::int64_t last_finish_ = 0;
  bool shows_unfinished_ = false;
};

}  // namespace whywait::injector
