#pragma once

#include <map>
#include <set>

#include "analyzer/analysis/program/program.hpp"
#include "analyzer/model/interner.hpp"

namespace whywait::analysis {

inline std::span<const model::Use> uses_of(const model::Process& process, OpId op) {
  return process.buffers.uses_of(process.ops.given[op]);
}

/// Whether the use is the side of an upload or a download that is on the host.
inline bool is_host_side(model::OpKind kind, const model::Use& use) {
  return kind == (use.access == model::Access::Reads ? model::OpKind::H2D : model::OpKind::D2H);
}

/// One side of a copy or memset; null if that was not recorded, or is one of a batch.
const model::Use* side_of(const model::Process& process, OpId op, bool on_host);

/// How what two launches of one kernel, or two copies, were given differs. Both must have been recorded.
ArgumentChanges compare_arguments(const model::Process& process, OpId first, OpId second);

/// The parameters that change, and that a graph captured by this caller would freeze.
std::vector<unsigned> frozen_changes(const GpuWork& work, Caller caller);
/// Whether the parameter is a struct, whose padding may differ where its members do not.
bool may_be_padding(const model::Process& process, OpId op, unsigned parameter);

/// Whether any of those parameters may pass a real number by value. A result that the host passes on usually is one,
/// where a whole number that changes usually counts the rounds.
bool takes_a_real(const model::Process& process, OpId op, std::uint64_t among);

/// What the whole trace shows of each operation's arguments, beyond the stretches that are replayed.
class ArgumentHistory {
 public:
  ArgumentHistory(const Graph& graph, const Window& window, const Callers& callers);

  /// Sets what a GpuWork says of its arguments.
  void describe(GpuWork& work) const;
  /// The steady part's runs of calls that the recorder looked at. Empty if that is all of them, or none.
  const std::vector<IdRange<CallId>>& bursts() const { return bursts_; }
  /// The share of the steady part's operations at which it was looking.
  double share_looked_at() const { return share_looked_at_; }

 private:
  using Kind = model::Interner<3>::Key;  // Site, kind of operation and name.
  struct History {
    std::vector<OpId> first;          // For each of its places in an iteration, the first that was recorded there.
    const Stretch* latest = nullptr;  // The last iteration to have had one,
    std::size_t places = 0;           // and how many it has had.
    ArgumentChanges changes;
    bool seen = false, missed = false, fills_new_block = false;
  };

  Kind kind_of(OpId op) const;
  void follow_iterations(const Window& window);
  /// A graph would stand for the loop's first and last rounds too, which the steady part leaves out.
  void follow_the_rest(const Window& window);
  void find_uploads_again();

  const Graph& graph_;
  const Callers& callers_;
  model::KeyedRows<3, History> histories_;
  std::set<OpId> last_uploads_;  // No later upload reads any of their source.
  std::vector<IdRange<CallId>> bursts_;
  double share_looked_at_ = 0;
};

}  // namespace whywait::analysis
