#include "analyzer/cli/reporting.hpp"

#include "analyzer/analysis/analyze.hpp"
#include "analyzer/cli/terminal.hpp"
#include "analyzer/import/discover.hpp"
#include "analyzer/import/import.hpp"
#include "analyzer/model/error.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/report/json/json.hpp"
#include "analyzer/report/text/text.hpp"
#include "analyzer/symbols/symbols.hpp"

namespace whywait::cli {
namespace {

template <typename Visit>
std::vector<std::string> for_each_process(const ReadOptions& options, Visit visit) {
  std::vector<std::string> notes;
  ProgressLine progress;
  for (const std::string& path : options.traces) {
    const import::Found found = import::find_traces(path);
    notes.insert(notes.end(), found.skipped.begin(), found.skipped.end());
    if (found.runs.size() > 1)
      notes.push_back(format("{} holds {} runs; this is the newest.", path, found.runs.size()));
    for (const import::TraceFile& file : found.runs.front().files) {
      for (model::Process& process :
           import::read_trace(file.path, [&](double share) { progress.show("reading " + file.path, share); })) {
        symbols::find_sites(process, options.sources);
        visit(process);
      }
    }
  }
  return notes;
}

}  // namespace

std::string make_report(const ReadOptions& options, const std::string& format, std::FILE* stream) {
  std::vector<analysis::Result> results;
  const auto notes = for_each_process(
      options, [&](const model::Process& process) { results.push_back(analysis::analyze(process, {options.range})); });
  if (format == "json") {
    report::JsonWriter json;
    json.object([&] {
      json.field("format", report::kJsonFormat);
      json.key("notes").array(notes);
      json.key("processes").array(results, [&](const analysis::Result& result) {
        report::write_process(json, result);
      });
    });
    return json.take();
  }
  report::Style style = style_for(stream);
  style.trace_arguments = report::shell_word(options.traces.front());
  if (!options.range.empty()) style.trace_arguments += " --range " + report::shell_word(options.range);
  report::Page page(style);
  for (const std::string& note : notes) page.paragraph("", note);
  for (const analysis::Result& result : results) {
    page.blank();
    report::write_process(page, result);
  }
  return page.take();
}

std::string make_explanation(const ReadOptions& options, const std::string& what, std::FILE* stream) {
  report::Page page(style_for(stream));
  bool found = false;
  for_each_process(options, [&](const model::Process& process) {
    if (found) return;
    const auto explanation = analysis::explain(process, {options.range}, what);
    found = explanation.has_value();
    if (found) report::write_explanation(page, *explanation);
  });
  if (!found) {
    throw model::InputError(
        format("{} has no kernel, stream, file:line or operation \"{}\"; `whywait report` lists them",
               options.traces.front(), what));
  }
  return page.take();
}

}  // namespace whywait::cli
