#pragma once

#include <map>

#include "analyzer/import/native/recording.hpp"

namespace whywait::import::native {

/// The recorded allocations, as they come and go.
class AddressSpace {
 public:
  /// Fills `buffers.rows`.
  AddressSpace(Recording& from, model::Buffers& buffers);

  /// Only ever forward. Returns whether anything was made or freed on the way.
  bool advance_to(Time moment);
  /// The innermost that holds the address now, or none.
  model::BufferId find(std::uint64_t address) const;
  /// Whether the buffer is a block whose every use was recorded.
  bool seen_from_the_start(model::BufferId buffer) const { return fresh_[buffer]; }

 private:
  using Layer = std::map<std::uint64_t, model::BufferId>;
  enum class Happening : std::uint8_t { Made, Shared, Textured, Freed };
  struct Event {
    Time time = 0;
    Happening what = Happening::Made;
    model::BufferId buffer = kNone;
    std::uint64_t address = 0;
  };

  model::BufferId find_in(const Layer& layer, std::uint64_t address) const;
  void apply(const Event& event);

  Table<model::BufferId, model::Buffer>& rows_;
  Table<model::BufferId, bool> fresh_;
  std::vector<Event> events_;
  std::size_t next_ = 0;
  Layer blocks_, allocations_, pageable_;
};

}  // namespace whywait::import::native
