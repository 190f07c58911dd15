#pragma once

#include <cstdint>
#include <vector>

namespace whywait::stacks {

/// A running hash of machine words. Never 0.
constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  const auto product = static_cast<__uint128_t>(hash ^ word ^ 0x2545F4914F6CDD1D) * 0x9E3779B97F4A7C15;
  return (static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64)) | (std::uint64_t{1} << 63);
}

/// A map keyed by results of mix(). A look-up touches one cache line, which matters inside every CUDA call.
template <typename Value>
class HashTable {
 public:
  std::size_t size() const { return size_; }
  void clear() { *this = {}; }

  Value* find(std::uint64_t key) {
    Entry& entry = place(key);
    return entry.key == key ? &entry.value : nullptr;
  }

  /// Adding a key moves the other values.
  Value& operator[](std::uint64_t key) {
    if (Value* value = find(key)) return *value;
    if (2 * (size_ + 1) > entries_.size()) grow();
    ++size_;
    return (place(key) = {key, {}}).value;
  }

  template <typename Visit>
  void for_each(Visit visit) {
    for (Entry& entry : entries_) {
      if (entry.key != 0) visit(entry.key, entry.value);
    }
  }

 private:
  struct Entry {
    std::uint64_t key = 0;
    Value value{};
  };

  Entry& place(std::uint64_t key) {
    const std::size_t mask = entries_.size() - 1;
    std::size_t at = key & mask;
    while (entries_[at].key != key && entries_[at].key != 0) at = (at + 1) & mask;
    return entries_[at];
  }

  void grow() {
    std::vector<Entry> old(2 * entries_.size());
    old.swap(entries_);
    for (const Entry& entry : old) {
      if (entry.key != 0) place(entry.key) = entry;
    }
  }

  std::vector<Entry> entries_ = std::vector<Entry>(16);
  std::size_t size_ = 0;
};

}  // namespace whywait::stacks
