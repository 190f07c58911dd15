#include "analyzer/cli/drawn_reports.hpp"

#include <map>

#include "analyzer/cli/loading.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/report/html/html.hpp"
#include "analyzer/report/perfetto/perfetto.hpp"

namespace whywait::cli {
namespace {

/// `draw` is given a process and its share of `budget`, and `cost` tells how much of that a drawing took.
template <typename Drawing, typename Draw, typename Cost>
DrawnJob<Drawing> load_drawn(const Selection& selection, const ReadOptions& options, std::uint64_t budget, Draw draw,
                             Cost cost) {
  // Only reading a file tells how many processes it holds, so the shares may turn out too large.
  for (std::size_t shares = std::max<std::size_t>(1, selection.files.size());;) {
    std::multimap<std::pair<std::string, std::optional<std::int64_t>>, Drawing> drawn;
    std::uint64_t spent = 0;
    DrawnJob<Drawing> loaded{
        load_job(selection, options, [&](const auto& process, const auto& result, const auto& detail) {
          const auto entry = drawn.emplace(std::pair(result.identity.path, result.identity.pid),
                                           draw(process, result, detail, budget / shares));
          spent += cost(entry->second);
        })};
    if (spent > budget && shares < loaded.job.members.size()) {
      shares = loaded.job.members.size();
      continue;
    }
    for (const job::Member& member : loaded.job.members) {
      const model::Identity& identity = member.result.identity;
      loaded.drawings.push_back(std::move(drawn.extract(drawn.lower_bound({identity.path, identity.pid})).mapped()));
    }
    return loaded;
  }
}

}  // namespace

DrawnJob<std::string> load_for_page(const Selection& selection, const ReadOptions& options) {
  return load_drawn<std::string>(selection, options, report::kPageBytes, report::page_drawing,
                                 [](const std::string& drawing) { return drawing.size(); });
}

std::string html_report(const ReadOptions& options, std::FILE* /*stream*/) {
  auto loaded = load_for_page(select_traces(options), options);
  overlook_other_ranks(loaded.job, options);
  return report::html_page(loaded.job, loaded.drawings);
}

std::string perfetto_report(const ReadOptions& options, std::FILE* /*stream*/) {
  auto loaded =
      load_drawn<report::PerfettoPart>(select_traces(options), options, report::kPerfettoBytes, report::perfetto_part,
                                       [](const report::PerfettoPart& part) { return part.bytes; });
  overlook_other_ranks(loaded.job, options);
  const auto cut = std::count_if(loaded.drawings.begin(), loaded.drawings.end(),
                                 [](const report::PerfettoPart& part) { return !part.timeline.left_out.empty(); });
  if (cut > 0) {
    const std::string note =
        format("whywait: part of the timeline of {} is left out; a track named \"left out\" says what\n",
               count_text(cut, "process", "processes"));
    std::fputs(note.c_str(), stderr);
  }
  return report::perfetto_trace(loaded.job, loaded.drawings);
}

}  // namespace whywait::cli
