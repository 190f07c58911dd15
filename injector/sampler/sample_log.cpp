#include "injector/sampler/sample_log.hpp"

#include <algorithm>
#include <utility>

namespace whywait::injector::sampler {
namespace {

constexpr std::size_t kMostPendingRows = 100'000;

}  // namespace

void SampleLog::set_window_open(bool open) {
  const std::lock_guard lock(mutex_);
  if ((window_ % 2 == 1) != open) ++window_;
  opened_.notify_one();
}

std::uint64_t SampleLog::wait_for_window() {
  std::unique_lock lock(mutex_);
  opened_.wait(lock, [&] { return window_ % 2 == 1; });
  return window_;
}

void SampleLog::add(const Round& round) {
  const std::lock_guard lock(mutex_);
  if (round.window != window_) return;
  continued_.clear();
  if (news_.runs.size() + news_.children.size() < kMostPendingRows) {
    for (const Sample& sample : round.samples) {
      const auto run = std::find_if(open_.begin(), open_.end(), [&](Run& open) { return open.sight == sample.sight; });
      if (run == open_.end() || round.interval_ns == 0 || sample.time < run->last) {
        continued_.push_back({++last_id_, sample.time, sample.time, 1, sample.sight});
      } else {
        continued_.push_back({run->id, run->first, sample.time, run->count + 1, sample.sight});
        open_.erase(run);
      }
    }
    news_.children.insert(news_.children.end(), round.children.begin(), round.children.end());
  }
  news_.runs.insert(news_.runs.end(), open_.begin(), open_.end());
  open_.swap(continued_);
  has_open_grown_ = true;
  intervals_ += round.interval_ns != 0 ? 1 : 0;
  intervals_ns_ += round.interval_ns;
}

void SampleLog::clear() {
  const std::lock_guard lock(mutex_);
  open_.clear();
  news_ = {};
}

SampleLog::News SampleLog::take() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(has_open_grown_, false)) news_.runs.insert(news_.runs.end(), open_.begin(), open_.end());
  news_.mean_period_ns = intervals_ == 0 ? 0 : intervals_ns_ / intervals_;
  return std::exchange(news_, {});
}

}  // namespace whywait::injector::sampler
