#pragma once

#include <memory>

#include "analyzer/job/member.hpp"

namespace whywait::job {

/// The same finding in several processes.
struct FoldedFinding {
  analysis::Finding finding;             // As the typical member has it, but numbered across the job.
  std::size_t typical = 0;               // The member with the median gain.
  std::vector<std::size_t> members;      // All that have it, in order.
  std::vector<std::size_t> own;          // For each of those, its row in that member's findings.
  double gain = 0;                       // The job's if `joint`, as are the finding's figures; else the typical's.
  double least_gain = 0, most_gain = 0;  // Each member's own. All three are shares of the untraced steady part.
  bool joint = false;                    // The ranks were replayed together.
  bool futile = false;                   // So replayed, it gains the job too little.

  std::size_t typical_row() const { return own[std::ranges::lower_bound(members, typical) - members.begin()]; }
};

/// A kind of collective or MPI call of one group. Counts and times are means over those that take part.
struct Collective {
  std::string name;
  std::string where;
  std::string library;
  std::optional<std::uint64_t> communicator;  // Without one, it may hold several groups.
  std::optional<int> group_size;
  bool one_to_one = false;
  std::vector<std::size_t> members;
  std::size_t participants = 0;  // Each GPU of a process counts.
  std::optional<double> bytes, bus_bytes;
  double count = 0;
  double total_ns = 0;
  /// The time spent waiting for a late peer; the rest is transfer. Unknown if the calls could not be matched.
  std::optional<double> waiting_ns;
  std::string why_unsplit;
  double matched = 0;                     // The share of the calls that the split rests on.
  std::optional<std::size_t> often_last;  // The member that most often arrived last...
  double last_share = 0;                  // ...and at what share of its calls.

  double transfer_ns() const { return total_ns - waiting_ns.value_or(0); }
  /// In bytes per second. Where the time is not split, the real one is at least this.
  std::optional<double> bus_bandwidth() const {
    return bus_bytes ? analysis::ratio(1e9 * *bus_bytes, transfer_ns()) : std::nullopt;
  }
};

struct Straggler {
  std::vector<std::size_t> members;  // The slowest first; the others are about as slow.
  double cost = 0;                   // The share of the steady time by which they hold up a typical peer.
  std::string cause;                 // "kernels" or a cause's key; empty if none stands out.
  std::optional<analysis::Place> place;
  std::optional<double> gain;  // The share of its time that the job would gain if they kept up.
  std::string text;            // Whole sentences: who, by how much, and what it does meanwhile.
};

class Clocks;

/// The processes that one command was given, and what is concluded across them. One process is a job too.
struct Job {
  std::vector<Member> members;          // By rank, then by path and pid.
  std::vector<std::string> notes;       // Which run was taken, and what was skipped as holding nothing.
  std::vector<std::string> unreadable;  // A sentence for each trace that could not be read or analysed.
  bool one_run = true;                  // If not, the members have no ranks, collectives or straggler in common.
  std::optional<int> world_size;
  std::vector<int> missing_ranks;

  std::vector<FoldedFinding> findings;  // Largest gain first.
  std::vector<Collective> collectives;  // Longest first.
  std::optional<Straggler> straggler;
  std::shared_ptr<const Clocks> clocks;  // Of one run.
};

/// The members' largest error of that kind; nothing if the ranks were not replayed together.
std::optional<double> joint_error(const Job& job, std::optional<double> InJob::*kind);

/// Sorts the members, and fills in all that follows `unreadable`.
void summarize(Job& job);

/// The members that use the first GPU which several do; empty if each has its own.
std::vector<std::size_t> sharers_of_a_gpu(const Job& job);

/// "rank 3", "ranks 0-2, 7", "all 256 ranks".
std::string members_text(const Job& job, const std::vector<std::size_t>& members);
/// "0-2, 7", of numbers in order; a long list is cut short.
std::string ranks_text(const std::vector<int>& ranks);

}  // namespace whywait::job
