#pragma once

#include <map>

#include "analyzer/job/blockers.hpp"
#include "analyzer/job/timing.hpp"

namespace whywait::job {

/// A share of the steady part, or a time per iteration (in all, without iterations).
struct StallLimit {
  double value = 0;
  bool is_share = true;
};

struct Budgets {
  std::string range;
  int phase = 0;
  std::vector<std::string> sources, communication;
  std::optional<std::uint64_t> processes;  // The fewest that a whole run has.
  std::map<analysis::Pairing, double> min_overlap;
  std::map<analysis::Cause, StallLimit> max_stall;
  std::optional<Timing> baseline;
  std::optional<double> max_slowdown;  // In place of the noise.
  std::optional<std::vector<AcceptedSite>> blocking_sites;

  bool empty() const { return min_overlap.empty() && max_stall.empty() && !baseline && !blocking_sites; }
};

/// Budgets that this run keeps, with room for the next run of the same program.
Budgets propose_budgets(const Job& job);

// These throw InputError, saying what would have been understood.
/// "80%" or "0.8". `what` names it in the error.
double parse_share(std::string_view text, std::string_view what);
void set_min_overlap(Budgets& budgets, std::string_view pairing, std::string_view share);
/// The limit is a share, or a time such as "200us".
void set_max_stall(Budgets& budgets, std::string_view cause, std::string_view limit);

/// As the functions above read them.
std::string share_setting(double share);
std::string limit_setting(const StallLimit& limit);
std::string_view overlap_key(analysis::Pairing pairing);

}  // namespace whywait::job
