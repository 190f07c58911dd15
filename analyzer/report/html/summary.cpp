#include "analyzer/report/html/summary.hpp"

#include <algorithm>

#include "analyzer/model/text.hpp"
#include "analyzer/report/job_phrases.hpp"
#include "analyzer/report/phrases.hpp"

namespace whywait::report {
namespace {

void write_folded(JsonWriter& json, const job::Job& job, const job::FoldedFinding& folded) {
  const std::vector<analysis::Finding>& own = job.members[folded.typical].result.findings;
  const auto same = std::find_if(own.begin(), own.end(), [&](const analysis::Finding& finding) {
    return finding.kind == folded.finding.kind && finding.worst.when == folded.finding.worst.when;
  });
  json.object([&] {
    json.field("number", folded.finding.number);
    json.key("onTopOf").array(folded.finding.on_top_of);
    json.field("relation", relation_text(folded.finding));
    json.field("process", folded.typical);
    json.field("finding", same - own.begin());
    write_shown(json, "where", job::members_text(job, folded.members));
    json.field("leastGain", folded.least_gain);
    json.field("mostGain", folded.most_gain);
  });
}

void write_page_collective(JsonWriter& json, const job::Job& job, const job::Collective& collective) {
  json.object([&] {
    write_shown(json, "name", collective.name);
    write_shown(json, "where", collective.where);
    json.field("count", collective.count);
    json.field("total", collective.total_ns);
    json.field("waiting", collective.waiting_ns);
    write_shown(json, "remark",
                collective.often_last
                    ? format("{} came last {} of the time", job::member_name(job.members[*collective.often_last]),
                             percent_text(collective.last_share))
                    : collective.why_unsplit);
  });
}

}  // namespace

void write_shown(JsonWriter& json, std::string_view key, std::string_view text) { json.field(key, printable(text)); }

void write_shown(JsonWriter& json, std::string_view key, const std::vector<std::string>& texts) {
  json.key(key).array(texts, [&](const std::string& text) { json.value(printable(text)); });
}

void write_page_summary(JsonWriter& json, const job::Job& job) {
  json.object([&] {
    json.key("causes").array(analysis::kAllCauses, [&](analysis::Cause cause) {
      json.object([&] {
        json.field("key", cause_key(cause));
        json.field("meaning", cause_meaning(cause));
      });
    });
    write_shown(json, "title", job_title(job));
    write_shown(json, "warnings", job_warnings(job));
    write_shown(json, "memberWarnings", member_warnings(job));
    write_shown(json, "notes", job.notes);
    json.field("oneRun", job.one_run);
    write_shown(json, "straggler", job.straggler ? job.straggler->text : "");
    json.key("stragglers").array(job.straggler ? job.straggler->members : std::vector<std::size_t>{});
    json.key("findings").array(job.findings, [&](const auto& folded) { write_folded(json, job, folded); });
    json.key("collectives").array(job.collectives, [&](const auto& row) { write_page_collective(json, job, row); });
    json.key("processes").array(job.members, [&](const job::Member& member) { write_page_process(json, member); });
  });
}

}  // namespace whywait::report
