#pragma once

#include <unordered_map>

#include "analyzer/analysis/graph/handoffs.hpp"
#include "analyzer/analysis/host/activity.hpp"
#include "analyzer/analysis/intervals.hpp"

namespace whywait::analysis {

using DeedId = model::Id<struct DeedTag>;

/// One stack in one state.
struct Deed {
  Index stack = kNone;
  model::HostState state = model::HostState::Running;
  model::StringId blocked_in = 0;
  ThreadId holder = kNone;
  Purpose purpose;
  Index line = 0;  // Equal for deeds of one activity at one line.
};

/// Part of a thread's time between two calls.
struct Portion {
  DeedId deed = kNone;
  double time = 0;
  Interval when;  // Roughly, where it was sampled.
};

/// What host code ran between calls.
///
/// Most gaps between calls are shorter than the time between samples, so a sample is no guide to its neighbours. Short
/// gaps of about one length between the same two lines are pooled, and each is taken to be like the pool's samples.
class HostProfile {
 public:
  /// Shares that sum to 1, the largest first; none if no sample fell into its gaps.
  struct Pool {
    std::vector<Portion> by_deed;
    std::vector<Portion> by_line;  // Each under its largest deed.
  };
  struct Split {
    std::vector<Portion> own;
    const Pool* pool = nullptr;  // Stands for the rest, if it is not null.
    double rest = 0;
    ThreadId actor = kNone;  // The thread whose time it is.
  };

  HostProfile(const model::Process& process, const Order& order, const Handoffs& handoffs);

  bool known() const { return !process_.host.spans.empty(); }
  const Deed& operator[](DeedId deed) const { return deeds_[deed]; }

  /// The call that its thread went on from, which may be another thread's; none before its first.
  CallId call_before(CallId call) const;
  /// `when` is part of the time before `call`; with no call, it is after the thread's last.
  Split split(ThreadId thread, CallId call, Interval when) const;
  /// The line that takes most of the time before a call, if one does.
  DeedId main_deed(CallId call) const;
  /// All of a thread's time in `when` by deed, the largest first. Calls are in it too.
  std::vector<Portion> totals(ThreadId thread, const IntervalSet& when) const;
  /// When the lead is in this activity, to within a sample.
  IntervalSet times_of(Activity activity) const;
  /// The thread that runs the user's Python loop; none in a native program.
  ThreadId lead() const { return lead_; }

 private:
  void name_deeds();
  void fill_pools();
  std::uint64_t pool_key(CallId call) const;
  bool is_short(Interval when) const;
  /// Exact spans, or else samples.
  void add_portions(ThreadId thread, Interval when, bool exact, std::vector<Portion>& portions) const;
  bool works(ThreadId thread, Interval when) const;
  /// A thread that runs no Python, as XLA's, or that stands idle, as autograd's may, goes by what the lead does.
  ThreadId actor(ThreadId thread, Interval when) const;

  const model::Process& process_;
  const Order& order_;
  const Handoffs& handoffs_;
  Table<DeedId, Deed> deeds_;
  std::vector<DeedId> deed_of_span_;
  std::unordered_map<std::uint64_t, Pool> pools_;
  Table<ThreadId, std::size_t> python_spans_;
  ThreadId lead_ = kNone;
};

/// Sums portions by the key of each, and lists them with the largest first. Each keeps its largest member's deed.
std::vector<Portion> summed_by(std::span<const Portion> portions, const std::function<std::uint64_t(DeedId)>& key);
inline std::uint64_t by_deed(DeedId deed) { return deed.row(); }
double total_time(std::span<const Portion> portions);

}  // namespace whywait::analysis
