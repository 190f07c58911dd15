#include "injector/events/buffers.hpp"

#include <sys/mman.h>

#include <cstring>

namespace whywait::injector {
namespace {

constexpr std::size_t kMostQueued = (96 << 20) / Buffers::kBytes;
constexpr std::size_t kReadySpares = 4;
constexpr std::size_t kMostSpares = 32;

std::uint8_t* map_buffer() {
  void* memory =
      mmap(nullptr, Buffers::kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  return memory == MAP_FAILED ? nullptr : static_cast<std::uint8_t*>(memory);
}

// CUPTI may be writing to the buffer. A torn read only looks like progress, which it is.
__attribute__((no_sanitize("thread"))) std::uint64_t word_at(const std::uint8_t* data, std::size_t word) {
  return reinterpret_cast<const volatile std::uint64_t*>(data)[word];
}

std::uint64_t checksum_of(const std::uint8_t* data, std::size_t words) {
  std::uint64_t sum = 0;
  for (std::size_t word = 0; word < words; ++word) sum = sum * 31 + word_at(data, word);
  return sum;
}

}  // namespace

std::uint8_t* Buffers::lend() {
  std::uint8_t* data = nullptr;
  {
    const std::lock_guard lock(mutex_);
    if (!spares_.empty()) {
      data = spares_.back();
      spares_.pop_back();
    }
  }
  if (data == nullptr) data = map_buffer();
  if (data == nullptr) return nullptr;
  const std::lock_guard lock(mutex_);
  loans_[data] = ++last_loan_;
  ++lent_count_;
  return data;
}

bool Buffers::give_back(const Filled& buffer) {
  std::unique_lock lock(mutex_);
  const bool room = queue_.size() < kMostQueued;
  if (room) queue_.push_back(buffer);
  lent_count_ -= static_cast<int>(loans_.erase(buffer.data));
  lock.unlock();
  arrived_.notify_one();
  return room;
}

void Buffers::recycle(std::uint8_t* data) {
  std::memset(data, 0, kBytes);
  std::unique_lock lock(mutex_);
  if (spares_.size() < kMostSpares) return spares_.push_back(data);
  lock.unlock();
  munmap(data, kBytes);
}

Buffers::Filled Buffers::next() {
  const std::lock_guard lock(mutex_);
  const Filled buffer = queue_.front();
  queue_.pop_front();
  return buffer;
}

std::size_t Buffers::queued() {
  const std::lock_guard lock(mutex_);
  return queue_.size();
}

void Buffers::wait(std::int64_t nanoseconds) {
  std::unique_lock lock(mutex_);
  arrived_.wait_for(lock, std::chrono::nanoseconds(nanoseconds), [&] { return woken_ || !queue_.empty(); });
  woken_ = false;
}

void Buffers::wake() {
  const std::lock_guard lock(mutex_);
  woken_ = true;
  arrived_.notify_one();
}

std::vector<Buffers::Glimpse> Buffers::glimpse_lent() {
  std::vector<Glimpse> glimpses;
  const std::lock_guard lock(mutex_);
  for (const auto& [data, loan] : loans_) {
    std::size_t words = kBytes / sizeof(std::uint64_t);
    while (words > 0 && word_at(data, words - 1) == 0) --words;
    glimpses.push_back({data, loan, words, checksum_of(data, words)});
  }
  return glimpses;
}

Buffers::Change Buffers::change_since(const Glimpse& glimpse) {
  const std::lock_guard lock(mutex_);
  const auto loan = loans_.find(glimpse.data);
  if (loan == loans_.end() || loan->second != glimpse.loan) return Change::Returned;
  return checksum_of(glimpse.data, glimpse.words) == glimpse.checksum ? Change::None : Change::Updated;
}

void Buffers::prepare_spares() {
  std::unique_lock lock(mutex_);
  const std::size_t ready = spares_.size();
  lock.unlock();
  for (std::size_t count = ready; count < kReadySpares; ++count) {
    if (std::uint8_t* data = map_buffer()) recycle(data);
  }
}

}  // namespace whywait::injector
