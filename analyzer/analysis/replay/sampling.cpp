#include "analyzer/analysis/replay/sampling.hpp"

#include <algorithm>
#include <cmath>

#include "analyzer/analysis/window/stretches.hpp"

namespace whywait::analysis {
namespace {

// Sizes count calls and operations.
constexpr Index kSampleSize = 24'000;
constexpr Index kLongestEpisode = 48'000;  // A longer iteration is cut.
constexpr Index kUndrainedEpisode = 8'000;
constexpr std::size_t kMostEpisodes = 256;

struct Piece {
  Stretch stretch;
  Index size = 0;
  Time counted = 0;  // Of its span, what belongs to the steady part.

  double pace() const { return static_cast<double>(counted) / std::max<Index>(size, 1); }
};

Index size_of(const Graph& graph, Interval issue) {
  const CallId first = first_call_from(graph.process, issue.start), last = first_call_from(graph.process, issue.end);
  return last - first + graph.order.first_op[last] - graph.order.first_op[first];
}

bool closed(const Graph& graph, const Window& window, Interval issue) {
  const auto first = window.closing.begin() + first_call_from(graph.process, issue.start).row();
  const auto last = window.closing.begin() + first_call_from(graph.process, issue.end).row();
  return std::find(first, last, true) != last;
}

bool runs_into(const Graph& graph, const Window& window, const Stretch& earlier, const Stretch& later) {
  const Interval between{earlier.issue.end, later.issue.start};
  if (between.length() > 0 && work_end(graph, between) != kNoWork) return false;
  if (earlier.span.end > later.issue.start + kClockSlack) return true;
  // A host that merely lags behind the GPU would run ahead of it after a fix.
  return later.span.start - earlier.span.end <= earlier.span.length() / 10 && !closed(graph, window, earlier.issue);
}

std::vector<Stretch> cut_long(const Graph& graph, const Stretch& stretch) {
  std::vector<Interval> issues{stretch.issue};
  Index size = 0;
  for (CallId call = first_call_from(graph.process, stretch.issue.start);
       call < graph.calls.end_id() && graph.calls.start[call] < stretch.issue.end; ++call) {
    const bool drained = call > CallId(0) && graph.stood_still(call - 1);
    if (size >= (drained ? kUndrainedEpisode / 2 : kUndrainedEpisode) &&
        graph.calls.start[call] > issues.back().start) {
      issues.back().end = graph.calls.start[call];
      issues.push_back({graph.calls.start[call], stretch.issue.end});
      size = 0;
    }
    size += 1 + graph.order.ops_of(call).size();
  }
  std::vector<Stretch> parts = make_stretches(graph, issues);
  for (Stretch& part : parts) {
    part.span = {std::max(part.span.start, stretch.span.start), std::max(part.span.end, stretch.span.start)};
  }
  return parts;
}

std::vector<Piece> cut_pieces(const Graph& graph, const Window& window) {
  std::vector<Piece> pieces;
  const Stretch* previous = nullptr;
  for (const Stretch& stretch : window.steady) {
    const Index size = size_of(graph, stretch.issue);
    if (size > kLongestEpisode) {
      for (const Stretch& part : cut_long(graph, stretch)) {
        pieces.push_back({part, size_of(graph, part.issue), window.all.within(part.span)});
      }
    } else if (previous != nullptr && pieces.back().size + size <= kUndrainedEpisode &&
               runs_into(graph, window, *previous, stretch)) {
      Piece& piece = pieces.back();
      piece.stretch.issue.end = stretch.issue.end;
      piece.stretch.span.end = stretch.span.end;
      piece.size += size;
      piece.counted += window.all.within(stretch.span);
    } else {
      pieces.push_back({stretch, size, window.all.within(stretch.span)});
    }
    previous = &stretch;
  }
  std::erase_if(pieces, [](const Piece& piece) { return piece.counted <= 0; });
  return pieces;
}

}  // namespace

std::vector<Episode> sample_episodes(const Graph& graph, const Window& window) {
  std::vector<Piece> pieces = cut_pieces(graph, window);
  double size = 0, time = 0, size_by_time = 0;
  for (const Piece& piece : pieces) {
    size += piece.size;
    time += static_cast<double>(piece.counted);
    size_by_time += static_cast<double>(piece.counted) * piece.size;
  }
  std::vector<Episode> episodes;
  const auto take = [&](const Piece& piece, double stands_for) {
    episodes.push_back({piece.stretch, stands_for / static_cast<double>(piece.stretch.span.length())});
  };
  if (size <= kSampleSize && pieces.size() <= kMostEpisodes) {
    for (const Piece& piece : pieces) take(piece, static_cast<double>(piece.counted));
    return episodes;
  }

  const double picks = std::clamp<std::size_t>(
      static_cast<std::size_t>(kSampleSize / std::max(1.0, size_by_time / time)), 1, kMostEpisodes);
  std::stable_sort(pieces.begin(), pieces.end(), [](const Piece& a, const Piece& b) { return a.pace() < b.pace(); });
  double passed = 0, picked = 0;
  for (const Piece& piece : pieces) {
    passed += static_cast<double>(piece.counted);
    const double due = std::floor(passed / time * picks + 0.5);
    if (due > picked) take(piece, (due - picked) * time / picks);
    picked = due;
  }
  std::sort(episodes.begin(), episodes.end(),
            [](const Episode& a, const Episode& b) { return a.stretch.issue.start < b.stretch.issue.start; });
  return episodes;
}

}  // namespace whywait::analysis
