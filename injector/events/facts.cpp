#include "injector/events/facts.hpp"

#include <set>
#include <utility>

#include "injector/host/clock.hpp"
#include "injector/host/log.hpp"

namespace whywait::injector {
namespace {

struct Announced : std::set<std::string> {};
struct LastingNotices : std::vector<Notice> {};

}  // namespace

void post_graph(const std::vector<GraphNode>& nodes, const std::vector<GraphEdge>& edges) {
  const std::lock_guard lock(shared_mutex());
  Facts& facts = immortal<Facts>();
  if (facts.graph_nodes.size() + facts.graph_edges.size() > 500'000) return;
  facts.graph_nodes.insert(facts.graph_nodes.end(), nodes.begin(), nodes.end());
  facts.graph_edges.insert(facts.graph_edges.end(), edges.begin(), edges.end());
}

void announce(const std::string& code, const std::string& message, Effect effect) {
  {
    const std::lock_guard lock(shared_mutex());
    if (!immortal<Announced>().insert(code).second) return;
  }
  effect == Effect::Lasting ? note_for_good(code, message)
                            : post(&Facts::notices, {now(), code, message, effect == Effect::Incomplete});
  warn(message);
}

void note_for_good(const std::string& code, const std::string& message) {
  const Notice notice{now(), code, message, false};
  const std::lock_guard lock(shared_mutex());
  immortal<LastingNotices>().push_back(notice);
  immortal<Facts>().notices.push_back(notice);
}

void forget_past_facts() {
  const std::lock_guard lock(shared_mutex());
  immortal<Announced>().clear();
  Facts& facts = immortal<Facts>();
  facts.notices = immortal<LastingNotices>();
  for (const Notice& notice : facts.notices) immortal<Announced>().insert(notice.code);
  facts.captures.clear();
  facts.borders.clear();
  facts.losses.clear();
}

Facts take_facts() {
  const std::lock_guard lock(shared_mutex());
  return std::exchange(immortal<Facts>(), {});
}

}  // namespace whywait::injector
