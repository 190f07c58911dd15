#include <algorithm>
#include <set>

#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/report/documents/documents.hpp"
#include "analyzer/report/job_phrases.hpp"

namespace whywait::report {
namespace {

using analysis::Cause;

/// MPI calls are host work to the stalls. Here they go by their name.
std::string largest_stall(const job::Member& member, const analysis::DeviceResult& device) {
  const double host_work = stall_share(member, device, Cause::HostWork);
  const double mpi = mpi_share(member);
  std::pair<double, std::string_view> largest{0, ""};
  for (const Cause cause : analysis::kAllCauses)
    largest = std::max(largest, {stall_share(member, device, cause), cause_key(cause)});
  if (largest.first < 0.001) return "";
  const bool in_mpi = largest.second == cause_key(Cause::HostWork) && mpi > host_work / 2;
  return format("{} {}", in_mpi ? "MPI and host" : largest.second, percent_text(largest.first));
}

std::string gpu_names(const job::Job& job) {
  std::set<std::string> names = gpu_models(job.members);
  names.erase("");
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "on " : " and ") + name;
  return text;
}

std::string rank_cell(const job::Member& member) {
  const auto rank = member.result.identity.rank;
  return rank ? std::to_string(*rank) : member_name(member);
}

}  // namespace

void write_ranks(Document& document, const job::Job& job) {
  const bool iterates = std::all_of(job.members.begin(), job.members.end(), [](const job::Member& member) {
    return member.result.iterations && member.result.iterations->fill_window;
  });
  const bool communicates = !job.collectives.empty();
  Table table{{{"rank"}, {"GPU"}, {iterates ? "iteration" : "steady"}, {"compute"}, {"hidden"}}};
  if (communicates) table.columns.insert(table.columns.end(), {{"comm"}, {"waiting"}});
  table.columns.push_back({"largest stall", false});
  const auto on_gpu = [](const job::Collective& collective) {
    return collective.library != "mpi" && collective.library != "peer";
  };
  const bool hides_collectives = std::any_of(job.collectives.begin(), job.collectives.end(), on_gpu);
  const auto hidden = hides_collectives ? analysis::Pairing::CollectiveCompute : analysis::Pairing::CopyCompute;
  const auto time_of = [&](const job::Member& member) {
    return analysis::share_of(member.result.steady_ns, iterates ? member.result.iterations->spans.size() : 1);
  };
  double slowest = 0;
  for (const job::Member& member : job.members) slowest = std::max(slowest, time_of(member));
  for (const job::Member& member : job.members) {
    const analysis::Result& result = member.result;
    for (const analysis::DeviceResult& device : result.devices) {
      const int id = device.properties.id;
      const double compute = kernel_share(member, device);
      const bool timed = result.steady_ns > 0;
      auto& row = table.rows.emplace_back(std::vector<Table::Cell>{
          rank_cell(member),
          std::to_string(id),
          {timed ? duration_text(time_of(member)) : "-", analysis::share_of(time_of(member), slowest), "neutral"},
          {timed ? percent_text(compute) : "-", timed ? compute : 0, "compute"},
          percent_or_dash(device.steady.overlap[hidden].achieved)});
      if (communicates) {
        const double share = communication_share(member, id);
        row.insert(row.end(), {{percent_text(share), share, "collective"}, percent_or_dash(waiting_share(member, id))});
      }
      const char* mishap = result.verdict.is_stuck() ? "stuck" : "failed";
      row.emplace_back(result.verdict.went_wrong() ? mishap : largest_stall(member, device));
      table.processes.push_back(&member - job.members.data());
    }
  }
  document.section("ranks", job.one_run ? "Ranks" : "Processes", gpu_names(job));
  document.table(table);
  document.paragraph(format("Hidden is the share of {} behind compute.{}", hides_collectives ? "collectives" : "copies",
                            communicates ? " Of all the time, comm is the share in collectives and MPI calls, and "
                                           "waiting the share spent there for a late peer."
                                         : ""),
                     Ink::Dim);
}

}  // namespace whywait::report
