#include "injector/events/buffers.hpp"

#include <sys/mman.h>

#include <cstring>

#include "injector/host/clock.hpp"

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
  if (data != nullptr && lent_++ == 0) lent_since_ = steady_now();
  return data;
}

bool Buffers::give_back(const Filled& buffer) {
  std::unique_lock lock(mutex_);
  const bool room = queue_.size() < kMostQueued;
  if (room) queue_.push_back(buffer);
  --lent_;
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

void Buffers::prepare_spares() {
  std::unique_lock lock(mutex_);
  const std::size_t ready = spares_.size();
  lock.unlock();
  for (std::size_t count = ready; count < kReadySpares; ++count) {
    if (std::uint8_t* data = map_buffer()) recycle(data);
  }
}

}  // namespace whywait::injector
