#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

namespace whywait::injector {

/// CUPTI's activity buffers: lent to it zeroed, queued for the writer when they come back, then reused.
class Buffers {
 public:
  static constexpr std::size_t kBytes = 512 << 10;

  /// Numbers each lending of a buffer, from 1.
  using Loan = std::uint64_t;

  struct Filled {
    std::uint8_t* data;
    std::size_t size;
    bool forced;  // Its records without times are unfinished, not lost.
    Loan loan = 0;
    bool preview = false;  // A copy of one that CUPTI still holds. It stands until the next of the same loan.
  };

  /// Never refuses for want of room, since CUPTI before 12.9 crashes on that. Null only if the system has no memory.
  std::uint8_t* lend();
  /// False if the queue is full; the caller then counts the records as lost and recycles the buffer.
  bool give_back(Filled buffer);
  void recycle(std::uint8_t* data);
  void count_discarded(std::uint64_t records) { discarded_ += records; }
  std::uint64_t take_discarded() { return discarded_.exchange(0); }

  /// Only while queued() is not 0.
  Filled next();
  std::size_t queued();
  /// Returns early when a buffer arrives or wake() is called.
  void wait(std::int64_t nanoseconds);
  void wake();
  /// Touches a few spare buffers, so that the host's threads take no page faults on them.
  void prepare_spares();

  /// How many buffers CUPTI holds.
  int lent() const { return lent_count_; }

  /// Oldest first.
  std::vector<Loan> loans();
  /// What CUPTI has written so far, to be previewed or recycled. Null if the buffer has come back.
  std::uint8_t* copy_of(Loan loan);
  void preview(std::uint8_t* copy, Loan loan, bool with_unfinished);

 private:
  std::uint8_t* take_spare();
  const std::uint8_t* lent_as(Loan loan) const;

  std::mutex mutex_;
  std::condition_variable arrived_;
  bool woken_ = false;
  std::deque<Filled> queue_;
  std::vector<std::uint8_t*> spares_;
  std::atomic<std::uint64_t> discarded_{0};
  std::map<const std::uint8_t*, Loan> loans_;
  Loan last_loan_ = 0;
  std::atomic<int> lent_count_{0};
};

}  // namespace whywait::injector
