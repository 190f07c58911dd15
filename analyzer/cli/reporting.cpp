#include "analyzer/cli/reporting.hpp"

#include "analyzer/cli/drawn_reports.hpp"
#include "analyzer/cli/hints.hpp"
#include "analyzer/cli/loading.hpp"
#include "analyzer/cli/terminal.hpp"
#include "analyzer/model/error.hpp"
#include "analyzer/report/documents/documents.hpp"
#include "analyzer/report/json/job_json.hpp"
#include "analyzer/report/markdown/markdown.hpp"
#include "analyzer/report/text/text_document.hpp"

namespace whywait::cli {
namespace {

/// A saved result does not hold all that a process's own report shows.
bool reads_as_a_job(const job::Job& job) {
  const bool saved =
      std::any_of(job.members.begin(), job.members.end(), [](auto& member) { return !member.saved.empty(); });
  return saved || (job.members.size() > 1 && job.one_run);
}

job::Job load_for_people(const ReadOptions& options) {
  job::Job job = load_job(options);
  // The other ranks were not asked for.
  if (options.rank || options.pid) job.missing_ranks.clear();
  return job;
}

void write_report(report::Document& document, const job::Job& job, const report::TraceArguments& arguments) {
  if (reads_as_a_job(job)) return write_job(document, job, arguments);
  for (std::size_t member = 0; member < job.members.size(); ++member)
    write_process(document, job, member, {.arguments = arguments, .with_notes = member == 0});
}

std::string text_report(const ReadOptions& options, std::FILE* stream) {
  const job::Job job = load_for_people(options);
  const Hints hints(options, job.members.front().result.identity.path, job.members.size() > 1);
  const auto arguments = [&](const job::Member& member) {
    return hints.arguments(member.result.identity, member.shares_file, member.result.scope);
  };
  const auto write = [&](report::Document& document) { write_report(document, job, arguments); };
  return hints.finish(for_people("text", stream, write), style_for(stream));
}

std::string markdown_report(const ReadOptions& options, std::FILE* stream) {
  const job::Job job = load_for_people(options);
  return for_people("markdown", stream, [&](report::Document& document) { write_report(document, job, {}); });
}

std::string json_report(const ReadOptions& options, std::FILE* /*stream*/) {
  ReadOptions saving = options;
  saving.to_be_saved = true;
  return report::job_json(load_job(saving));
}

struct Format {
  const char* name;
  std::string (*make)(const ReadOptions&, std::FILE* stream);
};

constexpr std::array kFormats{
    Format{"text", text_report}, Format{"json", json_report},         Format{"markdown", markdown_report},
    Format{"html", html_report}, Format{"perfetto", perfetto_report},
};

}  // namespace

std::vector<std::string> report_formats() {
  std::vector<std::string> names;
  names.reserve(kFormats.size());
  for (const Format& each : kFormats) names.emplace_back(each.name);
  return names;
}

std::string for_people(const std::string& format, std::FILE* stream,
                       const std::function<void(report::Document&)>& write) {
  if (format == "markdown") {
    report::MarkdownDocument document;
    write(document);
    return document.take();
  }
  report::TextDocument document(style_for(stream));
  write(document);
  return document.take();
}

std::string make_report(const ReadOptions& options, const std::string& format, std::FILE* stream) {
  for (const Format& each : kFormats) {
    if (each.name == format) return each.make(options, stream);
  }
  throw model::InputError("there is no format " + format);
}

}  // namespace whywait::cli
