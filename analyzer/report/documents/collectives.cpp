#include <algorithm>
#include <map>

#include "analyzer/model/text.hpp"
#include "analyzer/report/documents/documents.hpp"
#include "analyzer/report/job_phrases.hpp"

namespace whywait::report {
namespace {

constexpr std::size_t kCollectivesShown = 8;
constexpr std::size_t kMostGroupsShown = 2;  // Of one kind and size.

struct ShownCollective {
  const job::Collective* collective = nullptr;
  std::size_t groups = 1;  // It is the slowest of so many.
  double least_transfer_ns = 0;
};

std::vector<ShownCollective> choose_collectives(const job::Job& job) {
  const auto kind_of = [](const job::Collective& collective) {
    return std::pair(collective_title(collective), collective.members.size());
  };
  std::map<std::pair<std::string, std::size_t>, std::vector<const job::Collective*>> alike;
  for (const job::Collective& collective : job.collectives) alike[kind_of(collective)].push_back(&collective);
  std::vector<ShownCollective> shown;
  for (const job::Collective& collective : job.collectives) {
    const std::vector<const job::Collective*>& groups = alike[kind_of(collective)];
    if (groups.size() <= kMostGroupsShown) {
      shown.push_back({&collective});
    } else if (groups.front() == &collective) {
      shown.push_back({*std::ranges::max_element(groups, {}, &job::Collective::transfer_ns), groups.size(),
                       (*std::ranges::min_element(groups, {}, &job::Collective::transfer_ns))->transfer_ns()});
    }
  }
  return shown;
}

/// The algorithm and protocol in the name of one of NCCL's kernels are not those that it runs.
std::string short_title(const job::Collective& collective) {
  std::string title = collective_title(collective);
  for (const std::string_view prefix : {"ncclDevKernel_", "ncclKernel_"}) {
    if (title.starts_with(prefix)) title = title.substr(prefix.size(), title.find('_', prefix.size()) - prefix.size());
  }
  return title;
}

std::string group_cell(const job::Job& job, const job::Collective& collective) {
  constexpr std::size_t kWidest = 12;
  std::vector<int> ranks;
  for (const std::size_t member : collective.members)
    ranks.push_back(job.members[member].result.identity.rank.value_or(-1));
  if (!collective.communicator || ranks.front() < 0 || ranks.back() < 0) return "-";
  const std::string text = job::ranks_text(ranks);
  return text.size() <= kWidest ? text : format("{}, {}, ..", ranks[0], ranks[1]);
}

}  // namespace

void write_collectives(Document& document, const job::Job& job) {
  std::vector<ShownCollective> shown = choose_collectives(job);
  if (shown.empty()) return;
  const std::size_t left_out = shown.size() - std::min(shown.size(), kCollectivesShown);
  shown.resize(shown.size() - left_out);
  const auto any = [&](auto holds) {
    return std::ranges::any_of(shown, [&](const ShownCollective& row) { return bool(holds(*row.collective)); });
  };
  const bool any_split = any([](auto&each) { return each.waiting_ns; }),
             any_rate = any([](auto&each) { return each.bus_bandwidth(); });
  const bool has_groups =
      any([&](auto& each) { return each.communicator && each.members.size() < job.members.size(); });
  Table table{{{"call", false}}};
  if (has_groups) table.columns.push_back({"ranks", false});
  table.columns.insert(table.columns.end(), {{"count"}, {"time"}});
  if (any_split) table.columns.push_back({"waiting"});
  if (any_rate) table.columns.push_back({"bus rate"});
  if (any_split) table.columns.push_back({"most often last", false});
  std::map<std::string, std::string> unsplit;
  std::string slowest;
  double least_matched = 1;
  for (const auto& [collective, groups, least_transfer_ns] : shown) {
    const std::string title = short_title(*collective);
    auto& row = table.rows.emplace_back(std::vector<Table::Cell>{title});
    if (has_groups) row.emplace_back(group_cell(job, *collective));
    row.insert(row.end(), {format("{:.0f}", collective->count), duration_text(collective->total_ns)});
    if (any_split)
      row.emplace_back(collective->waiting_ns
                           ? percent_text(analysis::share_of(*collective->waiting_ns, collective->total_ns))
                           : "-");
    if (const auto rate = collective->bus_bandwidth(); any_rate) row.emplace_back(rate ? rate_text(*rate) : "-");
    if (collective->often_last)
      row.emplace_back(
          format("{} ({})", member_name(job.members[*collective->often_last]), percent_text(collective->last_share)));
    row.resize(table.columns.size(), std::string("-"));
    if (groups > 1)
      slowest += format(
          "{}Of {} groups with a like {}, the slowest is shown: its transfers take {}, and the quickest one's {}.",
          slowest.empty() ? "" : " ", groups, title, duration_text(collective->transfer_ns()),
          duration_text(least_transfer_ns));
    if (collective->waiting_ns) {
      least_matched = std::min(least_matched, collective->matched);
    } else if (std::string& names = unsplit[collective->why_unsplit]; !names.ends_with(title)) {
      names += (names.empty() ? "" : ", ") + title;
    }
  }
  document.section("collectives", "Collectives and MPI calls", job.members.size() > 1 ? "per rank" : "");
  document.table(table);
  if (left_out > 0) document.paragraph(format("And {} more; --format json lists them.", left_out), Ink::Dim);
  if (any_split || any_rate)
    document.paragraph(format("{}{}{}", any_split ? "What is not waiting for a late peer is transfer." : "",
                              any_split && any_rate ? " " : "",
                              any_rate ? "Bus rate is what a rank's link carries in that time." : ""),
                       Ink::Dim);
  if (!slowest.empty()) document.paragraph(slowest, Ink::Dim);
  if (least_matched < 0.9)
    document.paragraph(format("The split rests on as few as {} of the calls.", percent_text(least_matched)), Ink::Dim);
  for (const auto& [why, names] : unsplit)
    document.paragraph(format("Not split into transfer and waiting, as {}: {}.", why, names), Ink::Dim);
}

}  // namespace whywait::report
