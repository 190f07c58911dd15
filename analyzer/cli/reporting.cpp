#include "analyzer/cli/reporting.hpp"

#include "analyzer/cli/drawn_reports.hpp"
#include "analyzer/cli/hints.hpp"
#include "analyzer/cli/loading.hpp"
#include "analyzer/cli/terminal.hpp"
#include "analyzer/model/error.hpp"
#include "analyzer/report/documents/documents.hpp"
#include "analyzer/report/html/html.hpp"
#include "analyzer/report/job_phrases.hpp"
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

void write_report(report::Document& document, const job::Job& job, const report::TraceArguments& arguments) {
  if (reads_as_a_job(job)) return write_job(document, job, arguments);
  for (std::size_t member = 0; member < job.members.size(); ++member)
    write_process(document, job, member, {.arguments = arguments, .with_notes = member == 0});
}

using Words = std::function<void(report::Document&)>;

std::string as_text(const Words& write, std::FILE* stream) {
  report::TextDocument document(style_for(stream));
  write(document);
  return document.take();
}

std::string as_markdown(const Words& write) {
  report::MarkdownDocument document;
  write(document);
  return document.take();
}

/// The format "all": each field holds, as a string, what the format of its name writes.
std::string bundle(std::string_view text, std::string_view json, std::string_view markdown, std::string_view html) {
  report::JsonWriter writer;
  writer.object([&] {
    writer.field("text", text);
    writer.field("json", json);
    writer.field("markdown", markdown);
    writer.field("html", html);
  });
  return writer.take();
}

Words without_commands(const job::Job& job) {
  return [&job](report::Document& document) { write_report(document, job, {}); };
}

std::string text_with_commands(const job::Job& job, const ReadOptions& options, std::FILE* stream) {
  const Hints hints(options, job.members.front().result.identity.path, job.members.size() > 1);
  const auto arguments = [&](const job::Member& member) {
    return hints.arguments(member.result.identity, member.shares_file, member.result.scope);
  };
  const auto write = [&](report::Document& document) { write_report(document, job, arguments); };
  return hints.finish(as_text(write, stream), style_for(stream));
}

job::Job load_for_people(const ReadOptions& options) {
  job::Job job = load_job(options);
  overlook_other_ranks(job, options);
  return job;
}

ReadOptions for_saving(ReadOptions options) {
  options.to_be_saved = true;
  return options;
}

std::string text_report(const ReadOptions& options, std::FILE* stream) {
  return text_with_commands(load_for_people(options), options, stream);
}

std::string markdown_report(const ReadOptions& options, std::FILE* /*stream*/) {
  return as_markdown(without_commands(load_for_people(options)));
}

std::string json_report(const ReadOptions& options, std::FILE* /*stream*/) {
  return report::job_json(load_job(for_saving(options)));
}

std::string bundled_report(const ReadOptions& options, std::FILE* /*stream*/) {
  const Selection selection = select_traces(options);
  const bool has_timelines = selection.job.members.empty();
  auto [job, drawings] = has_timelines ? load_for_page(selection, for_saving(options))
                                       : DrawnJob<std::string>{load_job(selection, for_saving(options))};
  const std::string json = report::job_json(job);
  overlook_other_ranks(job, options);
  const Words words = without_commands(job);
  return bundle(text_with_commands(job, options, nullptr), json, as_markdown(words),
                has_timelines ? report::html_page(job, drawings) : report::html_page(report::job_title(job), words));
}

struct Format {
  const char* name;
  std::string (*make)(const ReadOptions&, std::FILE* stream);
};

constexpr std::array kFormats{
    Format{"text", text_report}, Format{"json", json_report},         Format{"markdown", markdown_report},
    Format{"html", html_report}, Format{"perfetto", perfetto_report}, Format{"all", bundled_report},
};

}  // namespace

std::vector<std::string> report_formats() {
  std::vector<std::string> names;
  names.reserve(kFormats.size());
  for (const Format& each : kFormats) names.emplace_back(each.name);
  return names;
}

std::vector<std::string> document_formats() { return {"text", "json", "markdown", "html", "all"}; }

void overlook_other_ranks(job::Job& job, const ReadOptions& options) {
  if (options.rank || options.pid) job.missing_ranks.clear();
}

std::string render(const Outcome& outcome, const std::string& format, std::FILE* stream) {
  if (format == "text") return as_text(outcome.write, stream);
  if (format == "json") return outcome.json;
  if (format == "markdown") return as_markdown(outcome.write);
  if (format == "html") return report::html_page(outcome.title, outcome.write);
  return bundle(as_text(outcome.write, nullptr), outcome.json, as_markdown(outcome.write),
                report::html_page(outcome.title, outcome.write));
}

std::string make_report(const ReadOptions& options, const std::string& format, std::FILE* stream) {
  for (const Format& each : kFormats) {
    if (each.name == format) return each.make(options, stream);
  }
  throw model::InputError("there is no format " + format);
}

}  // namespace whywait::cli
