#include <cmath>

#include "analyzer/report/job_phrases.hpp"
#include "analyzer/report/json/communication_json.hpp"
#include "analyzer/report/json/job_json.hpp"
#include "analyzer/report/json/json.hpp"
#include "analyzer/report/json/reader.hpp"

namespace whywait::report {
namespace {

void write_member_fields(JsonWriter& json, const job::Member& member) {
  write_process_fields(json, member.result);
  json.field("shares_file", member.shares_file);
  json.field("pauses_ns", member.pauses_ns);
  if (member.pace) {
    json.key("pace").object([&] {
      json.field("iteration_ns", std::llround(member.pace->iteration_ns));
      json.field("spread", member.pace->spread);
      json.field("median_ns", std::llround(member.pace->median_ns));
      write_rhythm_fields(json, *member.pace);
      json.key("slow_start_ns").array(member.pace->slow_start_ns, [&](double length) {
        json.value(std::llround(length));
      });
    });
  } else {
    json.key("pace").null();
  }
  json.key("occupations").array(member.occupations, [&](const job::Occupation& occupation) {
    json.object([&] {
      write_place_fields(json, occupation.place);
      json.field_or_null("kernel", occupation.kernel);
      json.field_or_null("state", occupation.state);
      json.field("total_ns", occupation.ns);
    });
  });
  json.key("possible_blocking_sites").array(member.possible_blockers, [&](const analysis::Place& place) {
    json.object([&] {
      json.field_or_null("file", place.file);
      json.field("line", place.line == 0 ? std::nullopt : std::optional(place.line));
      json.field_or_null("function", place.function);
      json.field("api", place.api);
    });
  });
}

void write_member(JsonWriter& json, const job::Member& member, bool with_calls) {
  json.object([&] {
    if (member.saved.empty()) {
      write_member_fields(json, member);
    } else {
      JsonValue::read_text(member.saved, [&](const JsonValue& saved) {
        for (const std::string& key : saved.keys()) saved[key].write(json.key(key));
      });
    }
    write_communication(json, member, with_calls);
  });
}

void write_members_and_ranks(JsonWriter& json, const job::Job& job, const std::vector<std::size_t>& members) {
  json.key("processes").array(members);
  json.key("ranks").array(members, [&](std::size_t member) { json.value(job.members[member].result.identity.rank); });
}

void write_collective(JsonWriter& json, const job::Job& job, const job::Collective& collective) {
  const std::int64_t total = std::llround(collective.total_ns);
  const std::int64_t waiting = std::llround(collective.waiting_ns.value_or(0));
  json.object([&] {
    json.field("name", collective.name);
    json.field_or_null("where", collective.where);
    json.field("library", collective.library);
    json.field_or_null("communicator", communicator_text(collective.communicator));
    json.field("group_size", collective.group_size);
    write_members_and_ranks(json, job, collective.members);
    json.field("bytes", collective.bytes);
    json.field("bus_bandwidth", collective.bus_bandwidth());
    json.field("participants", collective.participants);
    json.field("count", collective.count);
    json.field("total_ns", total);
    for (const auto& [key, time] : {std::pair("transfer_ns", total - waiting), std::pair("waiting_ns", waiting)})
      collective.waiting_ns ? json.field(key, time) : json.key(key).null();
    json.field_or_null("why_unsplit", collective.why_unsplit);
    json.field("matched", collective.matched);
    json.field("often_last", collective.often_last);
    json.field("last_share", collective.often_last ? std::optional(collective.last_share) : std::nullopt);
  });
}

void write_folded(JsonWriter& json, const job::Job& job, const job::FoldedFinding& folded) {
  json.object([&] {
    write_members_and_ranks(json, job, folded.members);
    json.field("typical", folded.typical);
    json.field("joint", folded.joint);
    json.field("gain", folded.gain);
    json.field("least_gain", folded.least_gain);
    json.field("most_gain", folded.most_gain);
    write_finding(json.key("finding"), folded.finding);
  });
}

void write_summary(JsonWriter& json, const job::Job& job) {
  json.field("one_run", job.one_run);
  json.field("world_size", job.world_size);
  json.key("missing_ranks").array(job.missing_ranks);
  json.key("unreadable").array(job.unreadable);
  json.key("warnings").array(job_warnings(job));
  if (job.straggler) {
    json.key("straggler").object([&] {
      write_members_and_ranks(json, job, job.straggler->members);
      json.field("cost", job.straggler->cost);
      json.field_or_null("cause", job.straggler->cause);
      json.key("site");
      job.straggler->place ? json.object([&] { write_place_fields(json, *job.straggler->place); }) : json.null();
      json.field("gain", job.straggler->gain);
      json.field("text", job.straggler->text);
    });
  } else {
    json.key("straggler").null();
  }
  json.key("collectives").array(job.collectives, [&](const job::Collective& each) {
    write_collective(json, job, each);
  });
  for (const bool futile : {false, true}) {
    json.key(futile ? "dismissed" : "findings").array(job.findings, [&](const job::FoldedFinding& folded) {
      if (folded.futile == futile) write_folded(json, job, folded);
    });
  }
  json.key("replay");
  if (const auto error = joint_error(job, &job::InJob::error)) {
    json.object([&] {
      json.field("error", error);
      json.field("error_with_typical_transfers", joint_error(job, &job::InJob::error_with_typical_transfers));
    });
  } else {
    json.null();
  }
  json.key("limits").array(job_limits(job));
}

}  // namespace

std::string job_json(const job::Job& job) {
  // The calls' times are bulky, and only of use while there are peers still to be matched with.
  const bool whole = job.one_run && job.world_size && job.missing_ranks.empty();
  JsonWriter json;
  json.object([&] {
    json.field("format", kJsonFormat);
    json.key("notes").array(job.notes);
    json.key("job").object([&] { write_summary(json, job); });
    json.key("processes").array(job.members, [&](const job::Member& member) { write_member(json, member, !whole); });
  });
  return json.take();
}

}  // namespace whywait::report
