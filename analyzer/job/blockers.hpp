#pragma once

#include "analyzer/job/job.hpp"

namespace whywait::job {

/// The blocking sites of one function and API that a program is known to have. No line number is in it, so that an
/// edit elsewhere changes nothing.
struct AcceptedSite {
  std::string function;  // Empty where the trace has no stacks or the binary no symbols.
  std::string api;
  std::uint64_t lines = 0;        // How many of the function's lines make that call after start-up.
  std::uint64_t other_lines = 0;  // And how many only before or after the loop.
  /// Where lines are not known, the calls per iteration (or in all, without iterations) stand in for them.
  std::optional<double> calls;
};

/// Blocking sites of one function and API that go beyond what is accepted.
struct NewBlocker {
  std::vector<analysis::BlockingSite> sites;  // By line. If some are accepted, the trace cannot tell which.
  std::uint64_t accepted_lines = 0;
  std::optional<double> calls, accepted_calls;  // Where lines are not known.
};

/// By function, then API.
std::vector<AcceptedSite> accept_sites(const Job& job);
std::vector<NewBlocker> find_new_blockers(const Job& job, const std::vector<AcceptedSite>& accepted);

}  // namespace whywait::job
