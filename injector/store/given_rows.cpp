#include "injector/store/given_rows.hpp"

#include <utility>

namespace whywait::injector {
namespace {

constexpr std::size_t kMostListsKnown = 60'000;
// What a row takes in the file, with its index. Each call also refers to two lists.
constexpr std::uint64_t kAddressRowBytes = 30, kScalarRowBytes = 10, kAllocationRowBytes = 68, kReferenceBytes = 6;

}  // namespace

std::pair<std::int64_t, bool> GivenRows::Numbering::number(std::uint64_t hash) {
  if (known.size() > kMostListsKnown) known.clear();
  std::int64_t& row = known[hash];
  return row != 0 ? std::pair(row, false) : std::pair(row = ++last, true);
}

GivenRows::Lists GivenRows::add(std::string_view given, std::int64_t time) {
  if (given.empty() || !hash_.has_key()) return {};
  allocations_.catch_up();
  GivenHeader header;
  std::memcpy(&header, given.data(), sizeof header);
  given.remove_prefix(sizeof header);
  addresses_.clear();
  bytes_ += kReferenceBytes;
  if (header.layout != nullptr) {
    arguments_ = given;
    take_addresses(*header.layout);
    if (!earlier::is_known_at(time)) return {};
    return {add_addresses(), add_scalars(header.kernel, header.layout->parameters)};
  }
  for (Range range; !given.empty(); given.remove_prefix(sizeof range)) {
    std::memcpy(&range, given.data(), sizeof range);
    addresses_.push_back({.range = range});
    if (range.address != 0) allocations_.note_pageable(range.address, range.bytes, time);
  }
  if (header.value_is == GivenHeader::Value::None) return {add_addresses(), kNull};
  if (header.value_is == GivenHeader::Value::Fingerprint) {
    hashes_ = {header.value};
    return {add_addresses(), add_hashes(stacks::mix(stacks::mix(0, 0), header.value))};
  }
  constexpr Layout::Parameter kFill[] = {{0, sizeof header.value}};
  arguments_.assign(reinterpret_cast<const char*>(&header.value), sizeof header.value);
  return {add_addresses(), add_scalars(addresses_.front().range.bytes, kFill)};
}

void GivenRows::take_addresses(const Layout& layout) {
  for (std::size_t at = 0; at < layout.parameters.size(); ++at) {
    const auto [start, size] = layout.parameters[at];
    // A packed struct may hold a pointer anywhere. Aligned ones go first, so that none is found askew.
    for (const std::uint32_t stride : {4, 1}) {
      for (std::uint32_t offset = 0; offset + sizeof(std::uint64_t) <= size; offset += stride) {
        char* place = arguments_.data() + start + offset;
        std::uint64_t value = 0;
        std::memcpy(&value, place, sizeof value);
        if (!allocations_.is_allocated(value) && (size != sizeof value || !allocations_.filter.is_mapped(value)))
          continue;
        addresses_.push_back({static_cast<std::int64_t>(at), offset, {value, 0, trace::AddressRole::Argument, false}});
        std::memset(place, 0, sizeof value);
      }
    }
  }
}

std::int64_t GivenRows::add_addresses() {
  if (addresses_.empty()) return 0;
  std::uint64_t hash = 0;
  for (const auto& [parameter, offset, range] : addresses_) {
    for (const std::uint64_t word :
         {static_cast<std::uint64_t>(parameter), static_cast<std::uint64_t>(offset), range.address, range.bytes,
          2 * static_cast<std::uint64_t>(range.role) + range.exact})
      hash = stacks::mix(hash, word);
  }
  const auto [list, fresh] = address_lists_.number(hash);
  if (!fresh) return list;
  bytes_ += kAddressRowBytes * addresses_.size();
  for (const auto& [parameter, offset, range] : addresses_)
    address_rows_.add(list, range.role, parameter, offset, null_if_zero(range.address), null_if_zero(range.bytes),
                      range.exact);
  return list;
}

std::int64_t GivenRows::add_scalars(std::uint64_t salt, std::span<const Layout::Parameter> parameters) {
  hashes_.clear();
  std::uint64_t all = stacks::mix(0, 0);
  for (const auto [offset, size] : parameters) {
    // Salted, so that a value which is known in one place does not give away an equal one in another.
    const std::uint64_t hash = hash_(stacks::mix(salt, offset), std::string_view(arguments_).substr(offset, size));
    hashes_.push_back(static_cast<std::uint32_t>(hash));
    all = stacks::mix(all, hash);
  }
  return add_hashes(all);
}

std::int64_t GivenRows::add_hashes(std::uint64_t key) {
  const auto [list, fresh] = scalar_lists_.number(key);
  if (!fresh) return list;
  const std::span<const std::byte> hashes = std::as_bytes(std::span(hashes_));
  bytes_ += kScalarRowBytes + hashes.size();
  database_.run("INSERT INTO scalar_lists VALUES (?, ?)", list, hashes);
  return list;
}

std::uint64_t GivenRows::take_bytes() {
  const std::int64_t allocations = allocations_.rows() - std::exchange(counted_allocations_, allocations_.rows());
  return std::exchange(bytes_, 0) + kAllocationRowBytes * allocations;
}

}  // namespace whywait::injector
