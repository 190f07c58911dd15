#include <algorithm>
#include <cmath>

#include "analyzer/report/job_phrases.hpp"
#include "analyzer/report/json/job_json.hpp"
#include "analyzer/report/json/json.hpp"
#include "analyzer/report/phrases.hpp"

namespace whywait::report {
namespace {

using job::FindingChange;

void write_run(JsonWriter& json, const job::Job& job, const job::Timing& timing) {
  json.object([&] {
    json.key("traces").array(job.members, [&](const job::Member& member) { json.value(member.result.identity.path); });
    json.key("notes").array(job.notes);
    std::vector<std::string> warnings = job_warnings(job);
    for (std::string& warning : member_warnings(job)) warnings.push_back(std::move(warning));
    json.key("warnings").array(warnings);
    write_timing_fields(json, timing);
  });
}

void write_stall_changes(JsonWriter& json, const job::Diff& diff, bool held) {
  json.object([&] {
    for (const job::StallChange& stall : diff.stalls) {
      if (stall.held != held) continue;
      json.key(cause_key(stall.cause)).object([&] {
        json.field("before_ns", std::llround(stall.before_ns));
        json.field("after_ns", std::llround(stall.after_ns));
        json.field("changed", stall.changed);
      });
    }
  });
}

void write_finding_changes(JsonWriter& json, const job::Diff& diff, FindingChange::State state) {
  const auto write_side = [&](const std::string& side, const std::optional<job::FoldedFinding>& folded) {
    folded ? write_finding(json.key(side), folded->finding) : json.key(side).null();
    json.field(side + "_gain", folded ? std::optional(folded->gain) : std::nullopt);
  };
  json.array(diff.findings, [&](const FindingChange& change) {
    if (change.state != state) return;
    json.object([&] {
      write_side("before", change.before);
      write_side("after", change.after);
    });
  });
}

void write_blockers(JsonWriter& json, const std::vector<job::NewBlocker>& blockers) {
  json.array(blockers, [&](const job::NewBlocker& blocker) {
    for (const analysis::BlockingSite& site : blocker.sites) {
      json.object([&] {
        write_place_fields(json, site.place);
        json.field("cause", cause_key(site.cause));
        json.field("blocked_ns", site.blocked_ns);
      });
    }
  });
}

void write_prediction(JsonWriter& json, const job::Diff& diff) {
  if (!diff.prediction) return json.null();
  static constexpr std::array kOutcomes{"arrived", "exceeded", "in_part", "missed", "within_noise"};
  json.object([&] {
    json.field("outcome", kOutcomes[static_cast<std::size_t>(diff.prediction->outcome)]);
    json.field("gain_ns", std::llround(diff.prediction->gain_ns));
    json.field("gain_low_ns", std::llround(diff.prediction->gain_low_ns));
    json.field("gain_high_ns", std::llround(diff.prediction->gain_high_ns));
    json.field("upper_bound", diff.prediction->upper_bound);
    json.field("measured_gain_ns", std::llround(diff.time.before_ns - diff.time.after_ns));
  });
}

}  // namespace

std::string diff_json(const job::Job& before, const job::Job& after, const job::Diff& diff) {
  JsonWriter json;
  json.object([&] {
    json.field("diff_format", kJsonFormat);
    json.field("changed", diff.changed);
    json.field("same_work", diff.other_work.empty() && !diff.failed);
    json.key("warnings").array(diff.caveats);
    write_unordered_writes(json.key("races"), diff.races);
    write_run(json.key("before"), before, diff.before);
    write_run(json.key("after"), after, diff.after);
    json.key("time").object([&] {
      json.field_or_null("unit", diff.time.unit);
      json.field("before_ns", std::llround(diff.time.before_ns));
      json.field("after_ns", std::llround(diff.time.after_ns));
      json.field("noise_ns", std::llround(diff.time.noise_ns));
      json.field("change", std::array{"none", "faster", "slower"}[static_cast<std::size_t>(diff.time.change)]);
    });
    json.key("overlap").object([&] {
      for (const job::OverlapChange& overlap : diff.overlaps) {
        json.key(pairing_key(overlap.pairing)).object([&] {
          json.field("before", overlap.before);
          json.field("after", overlap.after);
        });
      }
    });
    write_stall_changes(json.key("stalls"), diff, false);
    write_stall_changes(json.key("held"), diff, true);
    json.key("findings").object([&] {
      write_finding_changes(json.key("gone"), diff, FindingChange::State::Gone);
      write_finding_changes(json.key("new"), diff, FindingChange::State::New);
      write_finding_changes(json.key("stays"), diff, FindingChange::State::Stays);
      write_finding_changes(json.key("borderline"), diff, FindingChange::State::Borderline);
    });
    json.key("blocking_sites").object([&] {
      write_blockers(json.key("gone"), diff.gone_blockers);
      write_blockers(json.key("new"), diff.new_blockers);
    });
    write_prediction(json.key("prediction"), diff);
  });
  return json.take();
}

std::string check_json(const std::vector<job::Ruling>& rulings) {
  JsonWriter json;
  json.object([&] {
    json.field("check_format", kJsonFormat);
    json.field("passed",
               std::all_of(rulings.begin(), rulings.end(), [](const job::Ruling& ruling) { return ruling.kept; }));
    json.key("budgets").array(rulings, [&](const job::Ruling& ruling) {
      json.object([&] {
        json.field("budget", ruling.budget);
        json.field("kept", ruling.kept);
        json.field("text", ruling.text);
        json.key("sites").array(
            ruling.sites, [&](const analysis::Place& site) { json.object([&] { write_place_fields(json, site); }); });
      });
    });
  });
  return json.take();
}

}  // namespace whywait::report
