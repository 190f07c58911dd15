#include "injector/events/buffers.hpp"

#include <sys/mman.h>

#include <algorithm>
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

// CUPTI may be writing to the buffer. Each word is read whole, so a pointer in it is either null or good.
__attribute__((no_sanitize("thread"))) void copy_words(const std::uint8_t* from, std::uint8_t* to) {
  for (std::size_t word = 0; word < Buffers::kBytes / sizeof(std::uint64_t); ++word)
    reinterpret_cast<std::uint64_t*>(to)[word] = reinterpret_cast<const volatile std::uint64_t*>(from)[word];
}

}  // namespace

std::uint8_t* Buffers::take_spare() {
  std::unique_lock lock(mutex_);
  if (spares_.empty()) {
    lock.unlock();
    return map_buffer();
  }
  std::uint8_t* data = spares_.back();
  spares_.pop_back();
  return data;
}

std::uint8_t* Buffers::lend() {
  std::uint8_t* data = take_spare();
  if (data == nullptr) return nullptr;
  const std::lock_guard lock(mutex_);
  loans_[data] = ++last_loan_;
  ++lent_count_;
  return data;
}

bool Buffers::give_back(Filled buffer) {
  std::unique_lock lock(mutex_);
  if (const auto loan = loans_.find(buffer.data); loan != loans_.end()) buffer.loan = loan->second;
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

std::vector<Buffers::Loan> Buffers::loans() {
  std::vector<Loan> all;
  const std::lock_guard lock(mutex_);
  all.reserve(loans_.size());
  for (const auto& [data, loan] : loans_) all.push_back(loan);
  std::sort(all.begin(), all.end());
  return all;
}

const std::uint8_t* Buffers::lent_as(Loan loan) const {
  const auto found = std::find_if(loans_.begin(), loans_.end(), [&](const auto& lent) { return lent.second == loan; });
  return found == loans_.end() ? nullptr : found->first;
}

std::uint8_t* Buffers::copy_of(Loan loan) {
  std::uint8_t* copy = take_spare();
  if (copy == nullptr) return nullptr;
  std::unique_lock lock(mutex_);
  if (const std::uint8_t* data = lent_as(loan)) {
    copy_words(data, copy);
    return copy;
  }
  lock.unlock();
  recycle(copy);
  return nullptr;
}

// Under one lock with the test, so that no preview follows the buffer itself.
void Buffers::preview(std::uint8_t* copy, Loan loan, bool with_unfinished) {
  std::unique_lock lock(mutex_);
  if (lent_as(loan) != nullptr && queue_.size() < kMostQueued / 2)
    return queue_.push_back({copy, kBytes, with_unfinished, loan, true});
  lock.unlock();
  recycle(copy);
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
