#pragma once

#include "analyzer/analysis/result/cause.hpp"

namespace whywait::analysis {

using model::Caller;

/// Equal for the calls that one edit of the source changes: those of a line, or where there is none, of a stack.
using SiteKey = std::uint64_t;

class Callers {
 public:
  explicit Callers(const model::Process& process);

  /// `op` is one that the call issued, if any.
  Caller of(CallId call, OpId op) const;
  SiteKey site_of(CallId call, OpId op = kNone) const;
  /// Whether its stack shows that the user's code led to it.
  bool is_users(CallId call) const { return site(call) != nullptr && site(call)->user_depth != kNone; }
  /// Whether both calls come from one call of the user's into a library or framework.
  bool same_statement(CallId first, CallId second) const;

 private:
  const model::Site* site(CallId call) const;

  const model::Process& process_;
  model::Dialect native_, prevailing_;
};

/// How much of the host work before a call is the making of that call, and goes when the call goes. It falls off
/// gradually, since a longer pause is ever likelier to be other work.
double call_work(double host_work, Caller caller);

}  // namespace whywait::analysis
