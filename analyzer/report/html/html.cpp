#include "analyzer/report/html/html.hpp"

#include "analyzer/model/text.hpp"
#include "analyzer/report/html/assets.hpp"
#include "analyzer/report/html/summary.hpp"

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

}  // namespace

std::string html_page(const job::Job& job, const std::vector<std::string>& drawings) {
  JsonWriter json(false);
  write_page_summary(json, job);
  std::string page = format(
      "{}<style>\n{}</style>\n<body>\n<noscript>This report needs JavaScript. It uses no network.</noscript>\n"
      "<script type=\"application/json\" id=\"report\">{}</script>\n<script>\n{}</script>\n",
      kPageHead, kPageStyle, safe_in_script(json.take()), kPageScript);
  // The drawings come last, so that the findings show while the browser is still reading them.
  for (std::size_t member = 0; member < drawings.size(); ++member)
    page += format("<script type=\"text/plain\" id=\"drawing-{}\">{}</script>\n", member, drawings[member]);
  return page += "</body>\n</html>\n";
}

}  // namespace whywait::report
