#include "analyzer/import/native/address_space.hpp"

#include <algorithm>

#include "trace/format.hpp"

namespace whywait::import::native {

using model::BufferId;
using model::BufferKind;
using trace::AllocationKind;

static_assert(static_cast<int>(AllocationKind::Block) - 1 == static_cast<int>(BufferKind::Block));

AddressSpace::AddressSpace(Recording& from, model::Buffers& buffers) : rows_(buffers.rows) {
  from.database.scan("allocations", "start_ns end_ns address bytes kind stack earlier", [&](const Row& row) {
    const std::uint64_t address = plausible_address(row[2]), bytes = plausible_address(row[3]);
    const auto is = [&](AllocationKind kind) { return row[4] == static_cast<int>(kind); };
    if (is(AllocationKind::Shared) || is(AllocationKind::Texture))
      events_.push_back({row[0], is(AllocationKind::Shared) ? Happening::Shared : Happening::Textured, kNone, address});
    if (row[4] < 1 || row[4] > static_cast<int>(AllocationKind::Block) || address == 0 || bytes == 0) return;
    const model::Interval life{row[0], std::max(row[0], row.maybe(1).value_or(model::kMaxTime))};
    const BufferId buffer = rows_.add({.address = address,
                                       .bytes = bytes,
                                       .life = life,
                                       .stack = from.stacks.get(row.maybe(5), kNone),
                                       .kind = static_cast<BufferKind>(row[4] - 1),
                                       .shared = is(AllocationKind::Imported)});
    fresh_.push_back(is(AllocationKind::Block) && row[6] == 0);
    events_.push_back({life.start, Happening::Made, buffer, address});
    if (row.maybe(1)) events_.push_back({life.end, Happening::Freed, buffer, address});
  });
  std::stable_sort(events_.begin(), events_.end(), [](const Event& a, const Event& b) {
    return std::pair(a.time, a.what) < std::pair(b.time, b.what);
  });
}

BufferId AddressSpace::find_in(const Layer& layer, std::uint64_t address) const {
  const auto next = layer.upper_bound(address);
  if (next == layer.begin()) return kNone;
  const auto [start, buffer] = *std::prev(next);
  return address - start < rows_[buffer].bytes ? buffer : kNone;
}

BufferId AddressSpace::find(std::uint64_t address) const {
  for (const Layer* layer : {&blocks_, &allocations_, &pageable_}) {
    if (const BufferId buffer = find_in(*layer, address); buffer != kNone) return buffer;
  }
  return kNone;
}

void AddressSpace::apply(const Event& event) {
  if (event.buffer == kNone) {
    const bool shared = event.what == Happening::Shared;
    const BufferId marked = shared ? find_in(allocations_, event.address) : find(event.address);
    if (marked != kNone) (shared ? rows_[marked].shared : rows_[marked].textured) = true;
    return;
  }
  model::Buffer& buffer = rows_[event.buffer];
  Layer& layer = buffer.kind == BufferKind::Block      ? blocks_
                 : buffer.kind == BufferKind::Pageable ? pageable_
                                                       : allocations_;
  if (event.what == Happening::Freed) {
    const auto found = layer.find(event.address);
    if (found != layer.end() && found->second == event.buffer) layer.erase(found);
    return;
  }
  // What it overlaps has gone unnoticed, as in a reset.
  if (const BufferId old = find_in(layer, buffer.address); old != kNone) layer.erase(rows_[old].address);
  layer.erase(layer.lower_bound(buffer.address), layer.lower_bound(buffer.address + buffer.bytes));
  layer[buffer.address] = event.buffer;
  if (buffer.kind == BufferKind::Block) buffer.within = find_in(allocations_, buffer.address);
}

bool AddressSpace::advance_to(Time moment) {
  const std::size_t before = next_;
  for (; next_ < events_.size() && events_[next_].time <= moment; ++next_) apply(events_[next_]);
  return next_ != before;
}

}  // namespace whywait::import::native
