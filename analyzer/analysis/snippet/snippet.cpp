#include "analyzer/analysis/snippet/snippet.hpp"

#include <algorithm>
#include <map>

#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/snippet/recipes.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

using model::Dialect;

constexpr std::size_t kPlacesNamed = 24, kHeadingWidth = 50;

/// What a dialect calls the things that are there already.
struct Vocabulary {
  std::string_view own_stream, legacy_stream, buffer, blocking, non_blocking;
};

Vocabulary vocabulary_of(Dialect dialect) {
  switch (dialect) {
    case Dialect::Cuda: return {"stream", "cudaStreamLegacy", "device", "cudaStreamDefault", "cudaStreamNonBlocking"};
    case Dialect::Driver:
      return {"stream", "CU_STREAM_LEGACY", "device", "CU_STREAM_DEFAULT", "CU_STREAM_NON_BLOCKING"};
    case Dialect::CuPy:
      return {"cupy.cuda.get_current_stream()", "cupy.cuda.get_current_stream()", "array", "False", "True"};
    case Dialect::Numba: return {"stream", "cuda.legacy_default_stream()", "array", "False", "True"};
    default: return {"torch.cuda.current_stream()", "torch.cuda.current_stream()", "tensor", "False", "True"};
  }
}

std::string_view comment_mark(Caller caller) { return is_python(caller.dialect) ? "#" : "//"; }

std::string place_name(const Graph& graph, CallId call) {
  const std::string source = source_label(graph.process, call);
  const OpId op = graph.order.op_of(call);
  if (!source.empty()) return printable(source);
  const std::string library = place_of(graph.process, call).library;
  return printable(format("the {}{}{}", op == kNone ? graph.process.api_name(call) : op_name(graph.process, op),
                          library.empty() ? "" : " in ", library));
}

struct Section {
  Where where = Where::Once;
  bool in_graph = false;
  std::string_view mark;
  std::vector<std::string> places;
  std::string code;
};

std::string heading(const Section& section) {
  std::string places;
  for (std::size_t at = 0, line = 0; at < std::min(section.places.size(), kPlacesNamed); ++at) {
    if (at > 0) places += at + 1 == section.places.size() ? " and" : ",";
    const bool wraps = places.size() - line > kHeadingWidth;
    if (wraps) line = places.size();
    if (at > 0) places += wraps ? format("\n{} ", section.mark) : " ";
    places += section.places[at];
  }
  if (section.places.size() > kPlacesNamed) places += format(" and {} more", section.places.size() - kPlacesNamed);
  if (section.where == Where::Once)
    return format("{} Once, before the {}:\n", section.mark, section.in_graph ? "graph's capture" : "loop");
  if (section.where == Where::Ahead) return format("{} Once, for {}:\n", section.mark, places);
  if (section.in_graph) return format("{} In the capture of the graph that {} launches:\n", section.mark, places);
  return format("{} {} {}:\n", section.mark,
                section.where == Where::Before  ? "Before"
                : section.where == Where::After ? "After"
                                                : "In place of",
                places);
}

class Writer {
 public:
  Writer(const Graph& graph, std::span<const Change> changes) : graph_(graph), changes_(changes) {}

  std::string write() {
    for (const Change& change : changes_) {
      if (change.where == Where::Once) add_line(once_, change);
      if (change.where == Where::Environment) add_line(environment_, change);
      if (change.where < Where::Ahead) continue;
      const auto [row, fresh] = by_site_.try_emplace(change.site);
      if (fresh) sites_.push_back(change.site);
      row->second.push_back(&change);
    }
    if (!once_.empty()) {
      const auto first =
          std::find_if(changes_.begin(), changes_.end(), [](const Change& one) { return one.where == Where::Once; });
      sections_.push_back({.in_graph = first->in_graph, .mark = comment_mark(first->caller), .code = joined(once_)});
    }
    for (const SiteKey site : sites_) add_section(by_site_[site], Where::Ahead, Where::Ahead, Where::Ahead);
    for (const SiteKey site : sites_) add_site(by_site_[site]);

    std::string text;
    for (const Section& section : sections_) text += heading(section) + section.code;
    for (const std::string& line : environment_)
      text += sections_.empty() ? line + "\n" : format("{} In the shell: {}\n", sections_.front().mark, line);
    if (text.find("turn % 2") != std::string::npos)
      text += format("{} `turn` counts the rounds of these calls, and never starts again.\n", sections_.front().mark);
    if (!text.empty()) text.pop_back();
    return text;
  }

 private:
  static std::string joined(const std::vector<std::string>& lines) {
    std::string text;
    for (const std::string& line : lines) text += line + "\n";
    return text;
  }

  std::string other_place(const Change& change) const {
    if (change.other_call == kNone) return "";
    std::string place = place_name(graph_, change.other_call);
    const OpId op = graph_.order.op_of(change.other_call);
    if (op == kNone || source_label(graph_.process, change.call).empty() || place != place_name(graph_, change.call))
      return place;
    return change.recipe == Recipe::MoveLater
               ? printable(format("its call for {}", stream_label(graph_.process, graph_.ops.stream[op])))
               : printable(format("its last {}", op_name(graph_.process, op)));
  }

  /// Says which stream the code is about, by a line that uses it where there is one.
  std::string with_subject(const Change& change, std::string code) const {
    const bool has_line = change.subject_call != kNone && !source_label(graph_.process, change.subject_call).empty();
    const std::string stream = has_line ? "the stream of " + place_name(graph_, change.subject_call)
                                        : printable(stream_label(graph_.process, change.subject));
    if (change.where == Where::Once && change.stream == kOwnStream)
      return format("{} Where {} is made:\n{}", comment_mark(change.caller), stream, code);
    if (code.find(change.stream) == std::string::npos) return code;
    return format("{} `{}` is {}.\n{}", comment_mark(change.caller), change.stream, stream, code);
  }

  void add_line(std::vector<std::string>& lines, const Change& change) const {
    std::string code = change_code(change, other_place(change));
    if (code.empty()) return;
    if (change.subject != kNone) code = with_subject(change, std::move(code));
    const auto limits_it = [&](const Change& other) {
      return other.last_time_only && other.site == change.site && other.recipe == change.recipe &&
             other.where == change.where;
    };
    if (std::any_of(changes_.begin(), changes_.end(), limits_it))
      code = format("{} Only where an iteration gets here for the last time, for the results:\n{}",
                    comment_mark(change.caller), code);
    if (std::find(lines.begin(), lines.end(), code) == lines.end()) lines.push_back(std::move(code));
  }

  void add_site(const std::vector<const Change*>& changes) {
    const auto rewrites = [](const Change* change) {
      return change->where == Where::Instead && !change_code(*change, "").empty();
    };
    if (std::any_of(changes.begin(), changes.end(), rewrites))
      return add_section(changes, Where::Instead, Where::Before, Where::After);
    add_section(changes, Where::Before, Where::Before, Where::Before);
    add_section(changes, Where::After, Where::After, Where::After);
  }

  /// Sites that get the same code share a section.
  void add_section(const std::vector<const Change*>& changes, Where where, Where first, Where last) {
    std::vector<const Change*> chosen;
    std::copy_if(changes.begin(), changes.end(), std::back_inserter(chosen),
                 [&](const Change* change) { return change->where >= first && change->where <= last; });
    // A graph's calls share one site, and each one's lines are to stay together.
    if (!chosen.empty() && !chosen.front()->in_graph)
      std::stable_sort(chosen.begin(), chosen.end(),
                       [](const Change* a, const Change* b) { return a->where < b->where; });
    std::vector<std::string> lines;
    for (const Change* change : chosen) add_line(lines, *change);
    if (lines.empty()) return;
    Section section{where, chosen.front()->in_graph, comment_mark(chosen.front()->caller), {}, joined(lines)};
    auto same = std::find_if(sections_.begin(), sections_.end(), [&](const Section& other) {
      return other.where == where && other.in_graph == section.in_graph && other.code == section.code;
    });
    if (same == sections_.end()) same = sections_.insert(same, std::move(section));
    const model::Frame* frame = chosen.front()->frame;
    std::string place = frame != nullptr ? printable(shortened(frame_label(graph_.process, *frame)))
                                         : place_name(graph_, chosen.front()->call);
    if (std::find(same->places.begin(), same->places.end(), place) == same->places.end())
      same->places.push_back(std::move(place));
  }

  const Graph& graph_;
  std::span<const Change> changes_;
  std::vector<std::string> once_, environment_;
  std::vector<SiteKey> sites_;  // In the order in which they were first changed.
  std::map<SiteKey, std::vector<const Change*>> by_site_;
  std::vector<Section> sections_;
};

}  // namespace

std::string change_code(const Change& change, std::string_view other_call) {
  const Vocabulary words = vocabulary_of(change.caller.dialect);
  const bool makes_stream = change.recipe >= Recipe::NonBlocking && change.recipe <= Recipe::LowerPriority;
  const std::string_view stream = change.stream == kLegacyStream ? words.legacy_stream
                                  : change.stream != kOwnStream  ? change.stream
                                  : makes_stream                 ? "stream"
                                                                 : words.own_stream;
  const std::string number = std::to_string(change.number);
  const std::string buffer = change.doubled ? format("{}[turn % 2]", change.event) : std::string(words.buffer);
  const std::pair<std::string_view, std::string_view> values[] = {
      {"$#", comment_mark(change.caller)},
      {"$stream", stream},
      {"$event", change.event},
      {"$buffer", buffer},
      {"$number", number},
      {"$other_call", other_call},
      {"$flags", change.blocking ? words.blocking : words.non_blocking}};
  std::string code;
  for (std::string_view rest = recipe_text(change.recipe, change.caller); !rest.empty();) {
    const auto named = std::find_if(std::begin(values), std::end(values),
                                    [&](const auto& value) { return rest.starts_with(value.first); });
    code += named == std::end(values) ? rest.substr(0, 1) : named->second;
    rest.remove_prefix(named == std::end(values) ? 1 : named->first.size());
  }
  return code;
}

std::string write_snippet(const Graph& graph, std::span<const Change> changes) {
  // Two lines must not share a pair of buffers.
  std::map<std::pair<std::string_view, SiteKey>, std::string> names;
  std::map<std::string_view, int> pairs;
  std::vector<Change> named(changes.begin(), changes.end());
  // A copy that gets a second buffer has to use it, even if nothing else about it changes.
  for (Change change : changes) {
    const auto uses_it = [&](const Change& other) { return other.doubled && other.site == change.site; };
    if (change.recipe != Recipe::SecondBuffer || std::ranges::any_of(named, uses_it)) continue;
    change.recipe = Recipe::WithSecondBuffer;
    change.where = Where::Instead;
    change.doubled = true;
    named.push_back(change);
  }
  for (Change& change : named) {
    if (change.recipe != Recipe::SecondBuffer && !change.doubled) continue;
    const auto [name, fresh] = names.try_emplace({change.event, change.site}, change.event);
    if (fresh && ++pairs[change.event] > 1) name->second += std::to_string(pairs[change.event]);
    change.event = name->second;
  }
  return Writer(graph, named).write();
}

}  // namespace whywait::analysis
