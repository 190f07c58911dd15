#include <algorithm>
#include <set>

#include "analyzer/model/text.hpp"
#include "analyzer/report/documents/documents.hpp"
#include "analyzer/report/job_phrases.hpp"
#include "analyzer/report/phrases.hpp"

namespace whywait::report {
namespace {

/// What bounds the members, said once for each kind of bound.
void write_bounds(Document& document, const job::Job& job) {
  std::map<analysis::Bound, std::vector<std::size_t>> bounds;
  for (std::size_t member = 0; member < job.members.size(); ++member)
    bounds[job.members[member].result.verdict.bound].push_back(member);
  for (const auto& [bound, members] : bounds) {
    const job::Member& example = job.members[members.front()];
    const std::string alike = members.size() > 1 ? ", as in " + member_name(example) : "";
    const std::string who = job.members.size() > 1 ? format("In {}{}: ", members_text(job, members), alike) : "";
    document.paragraph(who + example.result.verdict.summary.text, Ink::Plain);
  }
}

std::string gpus_sentence(const job::Job& job) {
  std::map<std::string, std::size_t> models;
  for (const job::Member& member : job.members) {
    for (const analysis::DeviceResult& device : member.result.devices) ++models[device.properties.name];
  }
  models.erase("");
  std::string text;
  for (const auto& [name, count] : models) text += (text.empty() ? "On " : " and ") + name;
  return text.empty() ? text : text + ". ";
}

}  // namespace

void write_notes(Document& document, const job::Job& job) {
  for (const std::string& note : job.notes) document.item("Note:", note, Ink::Plain);
  for (const std::string& warning : job_warnings(job)) document.item("Warning:", warning, Ink::Yellow);
}

void write_job(Document& document, const job::Job& job, const TraceArguments& arguments) {
  const job::Member& first = job.members.front();
  document.title(job_title(job));
  for (const std::string& warning : member_warnings(job)) document.item("Warning:", warning, Ink::Yellow);
  document.paragraph(
      format("{}{}{}", gpus_sentence(job), job.members.size() > 1 ? "In " + member_name(first) + ": " : "",
             window_sentence(first.result)),
      Ink::Plain);
  write_ranks(document, job);
  write_collectives(document, job);

  document.gap();
  if (job.straggler) {
    document.paragraph(job.straggler->text, Ink::Yellow);
  } else if (job.members.size() > 1 && job.one_run) {
    document.paragraph("No straggler was found.", Ink::Plain);
  }
  write_bounds(document, job);
  write_folded_findings(document, job, arguments);

  document.gap();
  for (const std::string& limit : member_limits(job)) document.item("Limit:", limit, Ink::Dim);
  std::optional<double> error;
  for (const job::Member& member : job.members) error = std::max(error, member.result.replay.held_out_error);
  if (error) {
    document.paragraph(format("On iterations that it was not calibrated on, the replay misses a process by {} at most.",
                              percent_text(*error)),
                       Ink::Dim);
  }
  const job::Member& of_interest = job.straggler ? job.members[job.straggler->members.front()] : first;
  document.command(format("whywait report {}", arguments(of_interest)));
}

}  // namespace whywait::report
