#include "injector/stacks/registry.hpp"

#include <iterator>
#include <utility>

namespace whywait::stacks {
namespace {

constexpr std::size_t kMostWaitingSampledFrames = 100'000;

std::uint64_t hash_of(const std::vector<Frame>& frames) {
  const std::hash<std::string> hash_text;
  std::uint64_t hash = mix(0, frames.size());
  for (const Frame& frame : frames) {
    hash = frame.module != 0 ? mix(mix(hash, frame.module), frame.offset)
                             : mix(mix(mix(hash, hash_text(frame.file)), hash_text(frame.function)), frame.line);
  }
  return hash;
}

}  // namespace

StackId Registry::intern(std::span<const Saved> native, std::vector<Frame> python) {
  std::vector<Frame> frames;
  frames.reserve(native.size() + python.size());
  const std::lock_guard lock(mutex_);
  notice_unloads();
  for (const Saved& call : native) {
    if (auto frame = modules_.frame_at(call.address, news_.modules)) frames.push_back(std::move(*frame));
  }
  frames.insert(frames.end(), std::make_move_iterator(python.begin()), std::make_move_iterator(python.end()));
  if (frames.empty()) return kNoStack;

  const std::uint64_t hash = hash_of(frames);
  if (const StackId* known = ids_.find(hash)) return *known;
  if (ids_.size() == kMaxStacks) {
    if (!std::exchange(overflowed_, true)) {
      news_.warnings.push_back("The program has more than " + std::to_string(kMaxStacks) +
                               " different call stacks; calls from the later ones have no source line.");
    }
    return kNoStack;
  }
  news_.stacks.push_back({last_id_ + 1, std::move(frames)});
  return ids_[hash] = ++last_id_;
}

StackId Registry::add_sampled(std::vector<Frame> frames) {
  const std::lock_guard lock(mutex_);
  if (sampled_frames_ > kMostWaitingSampledFrames) return kNoStack;
  sampled_frames_ += frames.size();
  news_.stacks.push_back({last_id_ + 1, std::move(frames)});
  return ++last_id_;
}

StackId Registry::add_sampled(std::uintptr_t program_counter) {
  std::unique_lock lock(mutex_);
  notice_unloads();
  const std::optional<Frame> frame = modules_.frame_at(program_counter, news_.modules);
  lock.unlock();
  return frame ? add_sampled(std::vector{*frame}) : kNoStack;
}

void Registry::warn(std::string warning) {
  const std::lock_guard lock(mutex_);
  news_.warnings.push_back(std::move(warning));
}

News Registry::take_news() {
  const std::lock_guard lock(mutex_);
  notice_unloads();
  sampled_frames_ = 0;
  return std::exchange(news_, {});
}

void Registry::notice_unloads() {
  const std::uint64_t unloads = imports::loader_counts().removed;
  if (unloads == generation()) return;
  modules_.forget_addresses();
  unloads_.store(unloads, std::memory_order_relaxed);
}

}  // namespace whywait::stacks
