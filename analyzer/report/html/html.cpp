#include "analyzer/report/html/html.hpp"

#include "analyzer/model/text.hpp"
#include "analyzer/report/documents/documents.hpp"
#include "analyzer/report/html/assets.hpp"
#include "analyzer/report/html/page_document.hpp"
#include "analyzer/report/job_phrases.hpp"

namespace whywait::report {
namespace {

// The policy lets the page load nothing and send nothing.
constexpr std::string_view kPageHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<title>whywait</title>
<link rel="icon" href="data:,">
)";

/// JSON has '<' only inside strings, and without it nothing can end the element or open a comment.
std::string safe_in_script(std::string_view json) {
  std::string safe;
  for (const char letter : json) letter == '<' ? safe.append("\\u003c") : safe.append(1, letter);
  return safe;
}

using Blocks = std::function<void(Document&)>;

/// The Report of page/report.ts: `opening`, and below it each member of `job`.
std::string page_report(std::string_view title, const Blocks& opening, const job::Job& job) {
  JsonWriter json(false);
  const auto write_blocks = [&](std::string_view key, const Blocks& write) {
    json.key(key).list([&] {
      PageDocument document(json);
      write(document);
    });
  };
  const bool several = job.members.size() > 1;
  json.object([&] {
    json.key("causes").array(analysis::kAllCauses, [&](analysis::Cause cause) {
      json.object([&] {
        json.field("key", cause_key(cause));
        json.field("meaning", cause_meaning(cause));
      });
    });
    write_shown(json, "title", title);
    json.field("first", job.straggler          ? job.straggler->members.front()
                        : job.findings.empty() ? 0
                                               : job.findings.front().typical);
    write_blocks("job", opening);
    json.key("processes").array(job.members, [&](const job::Member& member) {
      json.object([&] {
        write_shown(json, "name", member_name(member));
        write_blocks("blocks", [&](Document& document) {
          write_process(document, job, &member - job.members.data(), {.within_job = several, .with_notes = !several});
        });
      });
    });
  });
  return json.take();
}

std::string whole_page(std::string_view report, const std::vector<std::string>& drawings) {
  std::string page = format(
      "{}<style>\n{}</style>\n<body>\n<noscript>This report needs JavaScript. It uses no network.</noscript>\n"
      "<script type=\"application/json\" id=\"report\">{}</script>\n<script>\n{}</script>\n",
      kPageHead, kPageStyle, safe_in_script(report), kPageScript);
  // The drawings come last, so that the findings show while the browser is still reading them.
  for (std::size_t member = 0; member < drawings.size(); ++member)
    page += format("<script type=\"text/plain\" id=\"drawing-{}\">{}</script>\n", member, drawings[member]);
  return page += "</body>\n</html>\n";
}

}  // namespace

std::string html_page(const job::Job& job, const std::vector<std::string>& drawings) {
  const auto opening = [&](Document& document) { job.members.size() > 1 ? write_job(document, job, {}) : void(); };
  return whole_page(page_report(job_title(job), opening, job), drawings);
}

std::string html_page(std::string_view title, const std::function<void(Document&)>& write) {
  return whole_page(page_report(title, write, {}), {});
}

}  // namespace whywait::report
