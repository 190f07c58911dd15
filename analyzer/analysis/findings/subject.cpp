#include "analyzer/analysis/findings/subject.hpp"

#include <algorithm>
#include <charconv>

#include "analyzer/analysis/naming.hpp"

namespace whywait::analysis {
namespace {

std::optional<std::int64_t> number_after(std::string_view text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return std::nullopt;
  text.remove_prefix(prefix.size());
  if (!prefix.empty()) text.remove_prefix(std::min(text.size(), text.find_first_not_of(" :=")));
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

class Finder {
 public:
  Finder(const Graph& graph, const Window& window)
      : graph_(graph), process_(graph.process), steady_(window.steady_part()) {}

  template <typename Matches>
  OpId worst(Matches matches) const {
    OpId worst = kNone;
    std::tuple<bool, Time, Time> most{};
    for (const OpId op : graph_.ops.ids()) {
      if (!matches(op)) continue;
      // What counts is the time that its stream stood empty; failing that, the time since it was issued.
      const OpId previous = graph_.order.previous_in_stream[op];
      const Time start = graph_.ops.start[op], issued = graph_.waits[op].issued;
      const Time idle_since = previous == kNone ? issued : std::min(start, graph_.ops.end[previous]);
      const Time idle = start - idle_since > graph_.dispatch_limit ? steady_.within({idle_since, start}) : 0;
      const std::tuple wait(steady_.touches({start, start}), idle, start - issued);
      if (worst == kNone || wait > most) worst = op, most = wait;
    }
    return worst;
  }

  OpId on_stream(std::optional<std::int64_t> id, std::string_view name) const {
    return worst([&](OpId op) {
      const model::Stream& stream = process_.streams[graph_.ops.stream[op]];
      return id ? stream.id == *id : process_.strings[stream.name] == name;
    });
  }

  Subject at_line(std::string_view file, std::int64_t line) const {
    std::vector<bool> here(process_.sites.size());
    for (Index stack = 0; stack < here.size(); ++stack) {
      const model::Frame& frame = process_.sites[stack].user;
      const std::string& path = process_.strings[frame.file];
      here[stack] = frame.line == line && path.ends_with(file) &&
                    (path.size() == file.size() || path[path.size() - file.size() - 1] == '/');
    }
    const auto is_here = [&](CallId call) {
      return call != kNone && graph_.calls.stack[call] < here.size() && here[graph_.calls.stack[call]];
    };
    CallId longest = kNone;
    const auto rank = [&](CallId call) {
      return std::pair(steady_.touches({graph_.calls.start[call], graph_.calls.end[call]}),
                       graph_.calls.duration(call));
    };
    for (const CallId call : graph_.calls.ids()) {
      const bool holds_up = graph_.host.blocks[call] != Blocks::Never || graph_.order.ops_of(call).empty();
      if (is_here(call) && holds_up && (longest == kNone || rank(call) > rank(longest))) longest = call;
    }
    // A line that blocks is explained by what it held up.
    const SeenWait blocked = longest == kNone ? SeenWait{} : blocked_in(graph_, longest);
    if (blocked.waiter != kNone || blocked.blocker != kNone)
      return {blocked.waiter != kNone ? blocked.waiter : blocked.blocker, longest};
    return {worst([&](OpId op) { return is_here(graph_.ops.call[op]); }), longest};
  }

  OpId named(std::string_view name) const {
    for (const bool exactly : {true, false}) {
      std::vector<std::optional<bool>> matches(process_.strings.size());
      const OpId found = worst([&](OpId op) {
        if (!is_kernel(graph_.ops.kind[op])) return false;
        std::optional<bool>& known = matches[graph_.ops.name[op]];
        const std::string& full = process_.strings[graph_.ops.name[op]];
        if (!known)
          known = exactly ? full == name || short_kernel_name(full) == name : full.find(name) != std::string::npos;
        return *known;
      });
      if (found != kNone) return found;
    }
    return kNone;
  }

 private:
  const Graph& graph_;
  const model::Process& process_;
  IntervalSet steady_;
};

OpId worst_of_all(const Finder& finder, const Result& result) {
  if (!result.findings.empty() && result.findings.front().worst.waiter != kNone)
    return result.findings.front().worst.waiter;
  const StallGroup* worst = nullptr;
  for (const DeviceResult& device : result.devices) {
    for (const StallGroup& group : device.worst_stalls) {
      if (group.worst.waiter != kNone && (worst == nullptr || group.total_ns > worst->total_ns)) worst = &group;
    }
  }
  return worst != nullptr ? worst->worst.waiter : finder.worst([](OpId) { return true; });
}

}  // namespace

Subject find_subject(const Graph& graph, const Window& window, const Result& result, std::string_view what) {
  const Finder finder(graph, window);
  if (what.empty()) return {worst_of_all(finder, result)};
  const auto op_numbered = [&](std::optional<std::int64_t> id) {
    return id && *id >= 0 && *id < graph.ops.size() ? OpId(*id) : kNone;
  };
  if (const OpId op = op_numbered(number_after(what, "op")); op != kNone) return {op};
  if (const auto id = number_after(what, "stream")) return {finder.on_stream(id, "")};
  if (const auto id = number_after(what, "")) {
    const OpId op = finder.on_stream(id, "");
    return {op != kNone ? op : op_numbered(id)};
  }
  if (const auto colon = what.rfind(':'); colon != std::string_view::npos && colon > 0) {
    if (const auto line = number_after(what.substr(colon + 1), "")) return finder.at_line(what.substr(0, colon), *line);
  }
  const OpId op = finder.named(what);
  return {op != kNone ? op : finder.on_stream(std::nullopt, what)};
}

}  // namespace whywait::analysis
