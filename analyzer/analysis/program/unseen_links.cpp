#include "analyzer/analysis/program/unseen_links.hpp"

namespace whywait::analysis {

UnseenLinks::UnseenLinks(const Program& program, const Orderings& orderings) : program_(program) {
  const auto end = [&](const Ordering& ordering) { return program.work_of(ordering.from)->recorded.end; };
  for (const Ordering& direct : orderings.all) {
    if (direct.rule >= Rule::Sync || program.work_of(direct.to)->op != kNone) continue;
    const Ordering ordering = look_through(direct);
    if (ordering.from == kNone) continue;
    Ordering& known = latest_.try_emplace(ordering.to, ordering).first->second;
    if (end(ordering) > end(known)) known = ordering;
  }
}

Ordering UnseenLinks::look_through(Ordering ordering) const {
  if (!from_work(ordering.rule) || program_.work_of(ordering.from)->op != kNone) return ordering;
  const auto found = latest_.find(ordering.from);
  if (found == latest_.end()) return {kNone, ordering.to};
  const Ordering& reason = ordering.rule == Rule::Stream ? found->second : ordering;
  return {found->second.from, ordering.to, reason.via, reason.rule};
}

}  // namespace whywait::analysis
