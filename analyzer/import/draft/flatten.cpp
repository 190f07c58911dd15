#include <algorithm>

#include "analyzer/import/draft/steps.hpp"

namespace whywait::import {
namespace {

using model::ApiKind;

/// A host that does more than this between two of MPI's tests is working, and not waiting.
constexpr Time kLongestPauseInPolling = 250'000;

/// Walks the sorted calls, merging each nested CUDA call into the one around it and cutting MPI calls into pieces.
class Flattener {
 public:
  explicit Flattener(Draft& draft)
      : draft_(draft), process_(draft.process), calls_(draft.process.calls), threads_(draft.process.threads.size()) {}

  void run() {
    survivor_.resize(calls_.size());
    join_polling();
    for (const CallId call : calls_.ids()) {
      survivor_[call] = call;
      ThreadState& thread = threads_[calls_.thread[call]];
      if (thread.mpi != kNone && calls_.start[call] >= calls_.end[thread.mpi]) close_mpi(thread);
      if (process_.api_kind(call) == ApiKind::Mpi) {
        visit_mpi(thread, call);
      } else {
        visit_cuda(thread, call);
      }
    }
    for (ThreadState& thread : threads_) close_mpi(thread);
    if (changed_) compact();
  }

 private:
  struct ThreadState {
    CallId cuda = kNone;  // The latest outermost CUDA call.
    CallId mpi = kNone;   // The open MPI call.
    Time mpi_from = 0;    // Where its next piece starts.
  };

  /// A loop that tests until MPI is done is one wait: its first test takes in the others.
  void join_polling() {
    struct Loop {
      CallId first = kNone, last = kNone;
    };
    Table<ThreadId, Loop> loops(threads_.size());
    for (const CallId call : calls_.ids()) {
      Loop& loop = loops[calls_.thread[call]];
      // The longer it has polled, the likelier it is that a pause is only the scheduler's.
      const bool goes_on = loop.last != kNone && calls_.api[call] == calls_.api[loop.last] &&
                           calls_.start[call] - calls_.end[loop.last] <=
                               std::max(kLongestPauseInPolling, (calls_.end[loop.last] - calls_.start[loop.first]) / 4);
      if (process_.api_kind(call) == ApiKind::Mpi && (calls_.flags[call] & model::kNotReady) != 0) {
        loop = {goes_on ? loop.first : call, call};
        continue;
      }
      if (goes_on) {
        calls_.end[loop.first] = calls_.end[call];
        calls_.flags[loop.first] = calls_.flags[call];
      }
      loop = {};
    }
  }

  void visit_mpi(ThreadState& thread, CallId call) {
    changed_ = true;
    survivor_[call] = kNone;  // Its pieces take its place.
    if (thread.mpi != kNone) return;
    thread.mpi = call;
    thread.mpi_from = calls_.start[call];
  }

  void visit_cuda(ThreadState& thread, CallId call) {
    const CallId outer = thread.cuda;
    if (outer != kNone && calls_.start[call] < calls_.end[outer]) {
      // The runtime calls the driver, and Nsight Systems repeats a call to give its backtrace. Sources that round to
      // microseconds let neighbours overlap by one.
      const bool inside = calls_.end[call] <= calls_.end[outer];
      const bool expected = inside ? !process_.api_name(call).starts_with("cuda") ||
                                         draft_.call_correlations[call] == draft_.call_correlations[outer]
                                   : calls_.end[outer] - calls_.start[call] <= 1000;
      if (!expected) draft_.flaws.count(Flaw::OverlappingCall);
      if (inside) return merge(call, outer);
      calls_.end[outer] = calls_.start[call];
    }
    if (thread.mpi != kNone) {
      add_piece(thread, calls_.start[call]);
      calls_.flags[call] |= model::kInsideMpi;
    }
    thread.cuda = call;
  }

  void merge(CallId inner, CallId outer) {
    changed_ = true;
    survivor_[inner] = outer;
    if (calls_.stack[outer] == kNone) calls_.stack[outer] = calls_.stack[inner];
    if (process_.api_kind(outer) == ApiKind::Other) calls_.api[outer] = calls_.api[inner];
    if (process_.api_kind(outer) != process_.api_kind(inner)) return;
    if (calls_.stream[outer] == kNone) calls_.stream[outer] = calls_.stream[inner];
    if (calls_.record[outer] == kNone) calls_.record[outer] = calls_.record[inner];
    calls_.flags[outer] |= calls_.flags[inner];
  }

  void add_piece(ThreadState& thread, Time end) {
    const Time start = thread.cuda == kNone ? thread.mpi_from : std::max(thread.mpi_from, calls_.end[thread.cuda]);
    thread.mpi_from = end;
    if (start >= end) return;
    const CallId mpi = thread.mpi;
    const std::uint8_t flags = end == calls_.end[mpi] ? calls_.flags[mpi] : 0;
    survivor_.push_back(
        calls_.add({start, end, calls_.thread[mpi], calls_.api[mpi], kNone, kNone, calls_.stack[mpi], flags}));
    draft_.call_correlations.push_back(0);
  }

  void close_mpi(ThreadState& thread) {
    if (thread.mpi != kNone) add_piece(thread, calls_.end[thread.mpi]);
    thread.mpi = kNone;
  }

  void compact() {
    Table<CallId, CallId> order = call_order(calls_, draft_.call_correlations);
    std::erase_if(order, [&](CallId call) { return survivor_[call] != call; });
    Table<CallId, CallId> moved_to(survivor_.size(), kNone);
    for (const CallId row : order.ids()) moved_to[order[row]] = row;
    const auto renumber = [&](CallId& call) {
      call = call == kNone || survivor_[call] == kNone ? kNone : moved_to[survivor_[call]];
    };
    take_rows(calls_, draft_.call_correlations, order);
    for (CallId& call : process_.ops.call) renumber(call);
    for (const CallId call : calls_.ids()) {
      CallId& record = calls_.record[call];
      renumber(record);
      if (record >= call || process_.api_kind(record) != ApiKind::EventRecord) record = kNone;
    }
  }

  Draft& draft_;
  model::Process& process_;
  model::Calls& calls_;
  Table<ThreadId, ThreadState> threads_;
  Table<CallId, CallId> survivor_;  // Itself, the call that it was merged into, or kNone.
  bool changed_ = false;
};

}  // namespace

void flatten_calls(Draft& draft) {
  Flattener(draft).run();
  draft.call_correlations = Table<CallId, Correlation>();
}

}  // namespace whywait::import
