#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "analyzer/analysis/replay/replay.hpp"

namespace whywait::analysis {

/// What a fix is proposed from.
struct Evidence {
  const Graph& graph;
  const Window& window;
  const std::vector<Scene>& scenes;
};

/// A piece of a fix that can be made without the others, usually one site. Those that add nothing are left out.
struct Part {
  struct Site {
    CallId call = kNone;  // One of its calls.
    double count = 0;
  };
  std::uint64_t key = 0;
  double waited = 0;  // Recorded time that it is to blame for.
  SeenWait worst;
  std::vector<Site> sites;
};

using Keys = std::set<std::uint64_t>;

struct Advice {
  std::string headline, diagnosis, change, assumes;
};

/// One change to the program, as an edit of any scene.
struct Fix {
  Cause cause = Cause::Unknown;
  std::string kind;
  bool conditional = false;  // It removes an ordering that the program asked for.
  std::vector<Part> parts;
  std::function<void(Scene&, const Keys&)> apply;
  std::function<Advice(std::span<const Part>)> advise;  // For the parts that are kept, the most important first.
  double least_gain = 0;  // As a share of the steady part, where a smaller one could not be told from an error.
};

class PartList {
 public:
  explicit PartList(const Graph& graph) : graph_(graph) {}

  /// Counts one instance of the part, with the calls that the user would edit.
  void add(std::uint64_t key, const Scene& scene, const SeenWait& seen, std::initializer_list<CallId> calls);
  /// Those that waited longest come first.
  std::vector<Part> take();

 private:
  const Graph& graph_;
  std::map<std::uint64_t, Part> parts_;
};

/// Every fix that the scenes give a reason to try, in the order in which they are to be applied.
std::vector<Fix> propose_fixes(const Evidence& evidence);

// One per file. Each proposes nothing where it does not apply.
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
void propose_graph(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_asynchronous_launches(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_dropping_syncs(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_narrower_waits(const Evidence& evidence, std::vector<Fix>& fixes);
void propose_copy_streams(const Evidence& evidence, std::vector<Fix>& fixes);

}  // namespace whywait::analysis
