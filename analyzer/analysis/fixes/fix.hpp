#pragma once

#include <algorithm>
#include <functional>

#include "analyzer/analysis/edit/edit.hpp"
#include "analyzer/analysis/program/interference.hpp"

namespace whywait::analysis {

/// What fixes are proposed from: the recording, and the unedited programs of its steady part.
struct Evidence {
  const Graph& graph;
  const Window& window;
  const std::vector<Program>& programs;
  double untraced_length = 0;
  const Interference& interference;
};

using PartKey = std::uint64_t;
using PartKeys = std::set<PartKey>;

/// A piece of a fix that can be made without the others, usually one site. Those that add nothing are left out.
struct Part {
  struct Site {
    CallId call = kNone;  // One of its calls.
    double count = 0;
  };
  PartKey key = 0;
  double count = 0;
  double waited = 0;  // Recorded time that it is to blame for.
  SeenWait worst;
  Stretch worst_in;           // The stretch that it was seen in.
  bool worst_inside = false;  // Whether that also holds the operations at its two ends.
  std::map<std::uint64_t, Site> sites;
  DeedId deed = kNone;  // These two are for host code, which has no call: that of the worst instance.
  std::optional<Place> host_code;
};

/// What a fix did to the programs that it was applied to.
struct Survey {
  std::map<PartKey, Part> parts;
  ChangeLog log;
  std::set<SiteKey> sites;
  bool edits = false;           // Some verb was called, if only for an echo, which makes no part.
  PartKeys refused;             // A verb would not make them.
  bool parts_are_code = false;  // Each is written for the calls that it was found with, and not for their lines.

  bool covers(PartKey key, SiteKey site) const {
    return sites.contains(site) && (!parts_are_code || parts.contains(key));
  }
  /// Those that waited longest come first.
  std::vector<Part> ranked_parts() const;
};

/// A fix at work on one program. The fix reads the program, and can change it only by the verbs that `add` lends it.
class Proposal {
 public:
  /// With `only`, just the sites that it has found are edited.
  Proposal(const Graph& source, Program& edited, const PartKeys& left_out, Survey* survey, const Survey* only)
      : graph(source),
        program(edited),
        edit_(source, edited, survey == nullptr ? nullptr : &survey->log),
        left_out_(left_out),
        survey_(survey),
        only_(only) {}

  /// One instance of a part: the steps that the user would edit, the wait that it mends, and the edit.
  template <typename Verbs>
  void add(PartKey key, std::span<const StepId> steps, const SeenWait& seen, Verbs verbs) {
    if (left_out_.contains(key) ||
        (only_ != nullptr && !steps.empty() && !only_->covers(key, program.steps[steps.front()].site)))
      return;
    verbs(edit_);
    if (survey_ != nullptr) note(key, steps, seen);
  }

  /// The same where each site is a part.
  template <typename Verbs>
  void add(StepId step, const SeenWait& seen, Verbs verbs) {
    add(program.steps[step].site, {&step, 1}, seen, verbs);
  }

  /// The same for host code, where each line is a part.
  template <typename Verbs>
  void add(const Chore& chore, Verbs verbs) {
    if (left_out_.contains(chore.site) || (only_ != nullptr && !only_->parts.contains(chore.site))) return;
    verbs(edit_);
    if (survey_ != nullptr) note(chore);
  }

  /// Runs a fix on the program, with what keeps it from racing.
  void make(const std::function<void(Proposal&)>& fix, const Mends& mends) {
    edit_.add_buffers(mends);
    fix(*this);
    edit_.add_waits(mends);
    edit_.finish();
  }

  const Graph& graph;
  const Program& program;

 private:
  void note(const Chore& chore);
  void note(PartKey key, std::span<const StepId> steps, const SeenWait& seen);

  Edit edit_;
  const PartKeys& left_out_;
  Survey* survey_;
  const Survey* only_;
};

struct Advice {
  std::string headline, diagnosis;
  std::string assumes;  // What the gain takes for granted. What safety needs is the validator's to say.
  std::vector<model::BufferId> buffers;  // Those whose allocation is to change.
};

/// Enough iterations to show one running into the next.
inline constexpr std::size_t kRoundsOfAPreview = 4;

/// A pattern and a few verbs. Its safety, snippet and gain all follow from what the verbs do.
struct Fix {
  Cause cause = Cause::Unknown;
  std::string_view kind;
  std::function<void(Proposal&)> edit;
  std::function<Advice(std::span<const Part>)> advise;  // For the parts that are kept, the most important first.
  std::size_t most_parts = std::numeric_limits<std::size_t>::max();
  double least_count = 0;     // A part that occurs less often is left out.
  bool stands_alone = false;  // Its gain is too doubtful to count in a combination, or if it is small.
  bool is_bound = false;      // It names no change, and gives the most that one could gain.
  double least_bound = kLeastBoundGain;
  bool only_removes_calls = false;  // So what stays runs as it did, with no new neighbours.
  /// Whatever it gains, it comes after an alternative of this kind that is worth making too.
  std::string_view second_to;
  std::size_t rounds = 1;  // How many iterations it takes to show what it does.
  Index problem = 0;       // Fixes with the same one are alternatives. `propose_fixes` sets it.
};

/// Every fix that the programs give a reason to try, in the order in which they are to be applied.
std::vector<Fix> propose_fixes(const Evidence& evidence);

/// The call if it has the recorded fact that `has` asks for, or else the last from its place that does; none if none
/// does.
CallId like_call(const Graph& graph, CallId call, const std::function<bool(CallId)>& has);

/// Whether any step of the evidence has the property. It spares a fix that has nothing to do its trials.
template <typename Property>
bool any_step(const Evidence& evidence, Property property) {
  return std::ranges::any_of(evidence.programs, [&](const Program& program) {
    for (const StepId id : program.steps.ids()) {
      if (property(program, id)) return true;
    }
    return false;
  });
}

/// A sentence that counts the sites of the parts after the first; empty if there are no others.
std::string other_sites(const Graph& graph, std::span<const Part> parts);

// One per problem. Each adds its alternatives, the one that gives up the least first, or none where it does not apply.
void propose_workers(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_keeping_workers(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_compiling_once(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_freezing_heap(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_freeing_gil(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_not_sleeping(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_logging_less(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_saving_in_background(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_reading_later(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_fused_optimizer(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_faster_code(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_keeping_on_gpu(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_prefetching(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_graph_update(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_handing_over(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_pinning(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_allocating_once(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_warming_up(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_leaving_default_stream(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_per_thread_streams(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_separate_queues(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_small_copy_first(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_priority(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_one_context(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_batching(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_asynchronous_launches(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_blocking_waits(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_testing_less_often(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_dropping_syncs(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_narrower_waits(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_kernel_streams(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_skipping_gradient_sync(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_bucketing(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_waiting_later(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_prefetching_parameters(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_overlapping_halo(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_less_interference(const Evidence& evidence, std::vector<Fix>& fixes);
// These two are alternatives for one problem: too many launches.
void propose_compiling_model(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_graph(const Evidence& evidence, std::vector<Fix>& fixes);
// These five are alternatives for one problem: copies that take turns with other work.
void propose_both_directions(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_copy_streams(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_chunks(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_pipeline(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_chunks_of_chains(const Evidence& evidence, std::vector<Fix>& fixes);

}  // namespace whywait::analysis
