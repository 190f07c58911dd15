#include "injector/session/withheld.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "injector/cupti/library.hpp"
#include "injector/host/clock.hpp"

namespace whywait::injector {
namespace {

/// CUPTI sets this bit of a record's kind until its times are in. No header says so: a version that does otherwise is
/// read up to its first unfinished record.
constexpr std::uint32_t kUnfinishedBit = 0x80000000;
constexpr std::uint32_t kMostKinds = 256;
constexpr std::size_t kLongestRecord = 1024, kRecordAlignment = 8;
/// Each thread's hung operation is in its oldest buffer, and what is queued behind it may fill hundreds.
constexpr std::size_t kMostShown = 64;

/// A copy of a lent buffer, in which the unfinished records have been made readable.
class BufferCopy {
 public:
  BufferCopy(Buffers& buffers, Buffers::Loan loan) : buffers_(buffers), loan_(loan), data_(buffers.copy_of(loan)) {
    for (CUpti_Activity* record = nullptr; data_ != nullptr;) {
      const bool finished = advance(record);
      if (!finished && !advance_to_unfinished(record)) break;
      // Each flush adds one of those, whatever the GPU does.
      if (record->kind != CUPTI_ACTIVITY_KIND_OVERHEAD) finished_.push_back(finished);
    }
  }
  BufferCopy(const BufferCopy&) = delete;
  ~BufferCopy() {
    if (data_ != nullptr) buffers_.recycle(data_);
  }

  std::size_t records() const { return finished_.size(); }
  std::size_t finished() const { return std::count(finished_.begin(), finished_.end(), true); }
  std::size_t unfinished_among_first(std::size_t count) const {
    return std::count(finished_.begin(), finished_.begin() + std::ptrdiff_t(std::min(count, records())), false);
  }
  void preview(bool with_unfinished) {
    if (data_ != nullptr) buffers_.preview(std::exchange(data_, nullptr), loan_, with_unfinished);
  }

 private:
  bool advance(CUpti_Activity*& record) const {
    CUpti_Activity* next = record;
    if (cupti().next_record(data_, Buffers::kBytes, &next) != CUPTI_SUCCESS) return false;
    record = next;
    return true;
  }

  /// Only CUPTI knows where a record ends, so it is asked about each word that may be the next one's kind.
  bool advance_to_unfinished(CUpti_Activity*& record) const {
    const std::size_t first = record == nullptr ? 0 : reinterpret_cast<std::uint8_t*>(record) - data_;
    for (std::size_t at = first; at < std::min(first + kLongestRecord, Buffers::kBytes); at += kRecordAlignment) {
      auto& kind = *reinterpret_cast<std::uint32_t*>(data_ + at);
      if ((kind ^ kUnfinishedBit) >= kMostKinds) continue;
      kind ^= kUnfinishedBit;
      if (advance(record)) return true;
      kind ^= kUnfinishedBit;
    }
    return false;
  }

  Buffers& buffers_;
  Buffers::Loan loan_;
  std::uint8_t* data_;
  std::vector<bool> finished_;
};

}  // namespace

bool Withheld::show(std::int64_t last_work, std::int64_t timeout) {
  std::vector<Buffers::Loan> loans = buffers_.loans();
  loans.resize(std::min(loans.size(), kMostShown));
  const Extent before = std::exchange(finished_, {});
  bool waiting = false;
  for (const Buffers::Loan loan : loans) {
    std::size_t& finished = finished_[loan];
    const auto known = before.find(loan);
    if (known == before.end()) continue;
    BufferCopy copy(buffers_, loan);
    finished = copy.finished();
    waiting = waiting || finished < copy.records();
    if (finished == known->second) continue;
    last_finish_ = steady_now();
    copy.preview(false);
  }
  const bool silent = timeout != 0 && waiting && steady_now() - std::max(last_work, last_finish_) >= timeout;
  if (std::exchange(shows_unfinished_, silent) == silent) return false;
  for (const Buffers::Loan loan : loans) BufferCopy(buffers_, loan).preview(silent);
  return silent;
}

Withheld::Extent Withheld::extent() {
  Extent all;
  for (const Buffers::Loan loan : buffers_.loans()) all[loan] = BufferCopy(buffers_, loan).records();
  return all;
}

std::size_t Withheld::count_unfinished(const Extent& among) {
  std::size_t count = 0;
  for (const auto& [loan, records] : among) count += BufferCopy(buffers_, loan).unfinished_among_first(records);
  return count;
}

}  // namespace whywait::injector
