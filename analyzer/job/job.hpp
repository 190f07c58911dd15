#pragma once

#include "analyzer/job/member.hpp"

namespace whywait::job {

/// The same finding in several processes.
struct FoldedFinding {
  analysis::Finding finding;                       // As the typical member has it, but numbered across the job.
  std::size_t typical = 0;                         // The member with the median gain.
  std::vector<std::size_t> members;                // All that have it, in order.
  std::vector<std::size_t> own;                    // For each of those, its row in that member's findings.
  double gain = 0, least_gain = 0, most_gain = 0;  // Shares of their untraced steady parts.
};

/// A kind of collective or MPI call across the job. Counts and times are means over those that take part.
struct Collective {
  std::string name;
  std::string where;
  bool mpi = false;
  std::size_t participants = 0;
  double count = 0;
  double total_ns = 0;
  /// The time spent waiting for a late peer; the rest is transfer. Unknown if the calls could not be matched.
  std::optional<double> waiting_ns;
  std::string why_unsplit;
  double matched = 0;                     // The share of the calls that the split rests on.
  std::optional<std::size_t> often_last;  // The member that most often arrived last...
  double last_share = 0;                  // ...and at what share of its calls.
};

struct Straggler {
  std::vector<std::size_t> members;  // The slowest first; the others are about as slow.
  double cost = 0;                   // The share of the steady time by which they hold up a typical peer.
  std::string text;                  // Whole sentences: who, by how much, and what it does meanwhile.
};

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
};

/// Sorts the members, and fills in all that follows `unreadable`. No two hosts' clocks are ever compared.
void summarize(Job& job);

/// "rank 3", "ranks 0-2, 7", "all 256 ranks".
std::string members_text(const Job& job, const std::vector<std::size_t>& members);
/// "0-2, 7", of numbers in order; a long list is cut short.
std::string ranks_text(const std::vector<int>& ranks);

}  // namespace whywait::job
