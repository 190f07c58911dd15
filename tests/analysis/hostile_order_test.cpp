// Seeded simulated programs with known data flow. Fixes are applied, and the result is run in hostile orders.
#include <gmock/gmock.h>

#include "analyzer/analysis/findings/mending.hpp"
#include "analyzer/analysis/findings/trimming.hpp"
#include "tests/analysis/data_flow.hpp"
#include "tests/analysis/random_programs.hpp"

namespace whywait::testing {
namespace {

using namespace analysis;

constexpr std::uint32_t kSeeds = 120, kSeedsWithBuffers = 240;

using Style = DataFlow::Style;

/// The program's trace, with the buffers of its data flow unless anything goes.
model::Process generate(std::uint32_t seed, Style style) {
  model::Process process = (seed % 4 == 0 ? random_program(seed) : random_pipeline(seed)).finish();
  if (style == Style::Anything) return process;
  const Graph graph(process);
  const Window window = choose_window(graph, {"step"});
  const Program whole = Replay(graph, window).seams().at(0);
  DataFlow(process, whole, seed, style).record(whole, process);
  return process;
}

struct Generated {
  explicit Generated(std::uint32_t seed, Style style = Style::Anything)
      : process(generate(seed, style)),
        graph(process),
        window(choose_window(graph, {"step"})),
        replay(graph, window),
        // A program this small is all one seam, so its data flows from step to step too.
        whole(replay.seams().at(0)),
        flow(process, whole, seed, style) {}

  std::vector<Fix> fixes() const {
    return propose_fixes({graph, window, replay.programs(), 0, replay.reader().interference});
  }

  int wrong_runs_after(const Rewrite& rewrite) const {
    Program edited = whole;
    rewrite(edited);
    return flow.wrong_runs(edited);
  }

  const model::Process process;
  const Graph graph;
  const Window window;
  const Replay replay;
  const Program& whole;
  const DataFlow flow;
};

TEST(HostileOrder, NoFixThatKeepsEveryOrderingChangesAValue) {
  std::map<std::string_view, int> checked;
  int unchecked_and_wrong = 0;
  for (std::uint32_t seed = 0; seed < kSeeds; ++seed) {
    const Generated generated(seed);
    const std::vector<Fix> fixes = generated.fixes();
    const Trials trials(generated.graph, generated.replay);
    const auto try_out = [&](const Choices& choices, bool keeps_order) {
      const int wrong = generated.wrong_runs_after(trials.rewrite(choices));
      if (!keeps_order) return void(unchecked_and_wrong += wrong > 0);
      ++checked[choices.back().fix->kind];
      EXPECT_EQ(wrong, 0) << "seed " << seed << ", " << choices.back().fix->kind;
    };
    // What is offered, alone and with what it comes on top of.
    const Plan plan = search_fixes(trials, fixes);
    for (const Move& move : plan.moves) {
      for (std::size_t at = 0; at < move.choices.size(); ++at)
        try_out({move.choices[at]},
                trials.judge(made_with(plan, move, at), move.choices[at]).safety() == Safety::KeepsOrder);
      try_out(joined(plan.under(move), move.choices), move.checked);
    }
    // And what would be, if it gained more.
    for (const Fix& fix : fixes) {
      Choice choice{&fix};
      if (!trials.settle({}, choice).parts.empty())
        try_out({choice}, trials.judge({}, choice).safety() == Safety::KeepsOrder);
    }
  }
  for (const char* kind : {"pin_memory", "allocate_once", "separate_queues", "more_connections", "raise_priority",
                           "small_copy_first", "blocking_wait", "leave_default_stream", "drop_sync"})
    EXPECT_GT(checked[kind], 0) << kind;
  EXPECT_GT(unchecked_and_wrong, kSeeds);
}

/// How many fixes were tried, by what they are.
using Tally = std::map<std::string, int>;

/// Runs every fix that is offered or would be if it gained more, and expects no wrong value where `vouched` says so.
Tally run_offers_with_buffers(Style style, const std::function<bool(const Judgement&)>& vouched) {
  Tally tally;
  for (std::uint32_t seed = 0; seed < kSeedsWithBuffers; ++seed) {
    const Generated generated(seed, style);
    const std::vector<Fix> fixes = generated.fixes();
    const Trials trials(generated.graph, generated.replay);
    const auto wrong_runs = [&](const Choices& choices) { return generated.wrong_runs_after(trials.rewrite(choices)); };
    const auto try_out = [&](const Choices& choices, const Choice& last, const Judgement& judgement) {
      EXPECT_FALSE(judgement.refused()) << "seed " << seed << ", " << last.fix->kind;
      if (!vouched(judgement)) return false;
      EXPECT_EQ(wrong_runs(choices), 0) << "seed " << seed << ", " << last.fix->kind << word_mends(last.mends);
      if (judgement.safety() != Safety::KeepsOrder) ++tally[std::string(last.fix->kind)];
      for (const Mend& mend : last.mends) ++tally[mend.adds_buffer() ? "second buffer" : "added wait"];
      return true;
    };
    const Plan plan = search_fixes(trials, fixes);
    for (const Move& move : plan.moves) {
      const Choices all = joined(plan.under(move), move.choices);
      bool all_vouched = true;
      for (const std::size_t under : move.on_top_of) {
        for (std::size_t at = 0; at < plan.moves[under].choices.size(); ++at)
          all_vouched &= vouched(trials.judge(made_with(plan, plan.moves[under], at), plan.moves[under].choices[at]));
      }
      for (std::size_t at = 0; at < move.choices.size(); ++at)
        all_vouched &=
            try_out({move.choices[at]}, move.choices[at], trials.judge(made_with(plan, move, at), move.choices[at]));
      EXPECT_TRUE(!all_vouched || wrong_runs(all) == 0) << "seed " << seed << ", on top of others";
    }
    for (const Fix& fix : fixes) {
      Choice choice{&fix};
      if (trials.settle({}, choice).parts.empty()) continue;
      if (trials.judge({}, choice).refusals().contains(Objection::Races))
        tally["refused and wrong"] += wrong_runs({choice}) > 0;
      if (const auto mended = mend_races(trials, {}, choice, 0)) try_out({*mended}, *mended, trials.judge({}, *mended));
    }
  }
  return tally;
}

void expect_all_tried(const Tally& tally, std::initializer_list<const char*> kinds) {
  for (const char* kind : kinds) EXPECT_THAT(tally, ::testing::Contains(::testing::Pair(kind, ::testing::Gt(2))));
}

TEST(HostileOrder, WithAllBuffersKnownNoOfferedFixChangesAValue) {
  // What is left are conditions that these programs do not meet: threads with locks, and copies that can be merged,
  // split or left out.
  const Tally tally = run_offers_with_buffers(Style::GpuOnly, [](const Judgement& judgement) {
    const auto is_about_threads = [](const Suspect& suspect) { return suspect.suspicion == Suspicion::Threads; };
    const auto is_doubted = [&](Doubt doubt) { return judgement.doubts().contains(doubt); };
    return std::ranges::none_of(judgement.suspects(), is_about_threads) &&
           std::ranges::none_of(std::array{Doubt::MergedCopies, Doubt::SecondSource, Doubt::Chunks, Doubt::RoundTrip,
                                           Doubt::UnreadDownload, Doubt::RarerTest},
                                is_doubted);
  });
  expect_all_tried(tally,
                   {"pin_memory", "allocate_once", "leave_default_stream", "drop_sync", "narrow_wait", "copy_streams",
                    "both_directions", "kernel_streams", "second buffer", "added wait", "refused and wrong"});
}

TEST(HostileOrder, NoFixThatSharesNoDataChangesAValueWhateverTheHostDoes) {
  const Tally tally = run_offers_with_buffers(
      Style::AsPrograms, [](const Judgement& judgement) { return judgement.safety() != Safety::Unchecked; });
  expect_all_tried(tally, {"allocate_once", "leave_default_stream", "drop_sync", "narrow_wait", "copy_streams",
                           "second buffer", "added wait"});
}

/// In how many of the programs an edit of every step gives wrong results.
int programs_broken_by(const std::function<void(Edit&, const Program&, StepId)>& verb) {
  int broken = 0;
  for (std::uint32_t seed = 0; seed < kSeeds / 4; ++seed) {
    const Generated generated(seed);
    broken += 0 < generated.wrong_runs_after([&](Program& program) {
      Edit edit(generated.graph, program, nullptr);
      for (const StepId step : program.in_order()) {
        if (program.steps[step].kind == StepKind::Issue) verb(edit, program, step);
      }
    });
  }
  return broken;
}

TEST(HostileOrder, AnUneditedProgramIsAlwaysRight) {
  EXPECT_EQ(programs_broken_by([](Edit&, const Program&, StepId) {}), 0);
}

TEST(HostileOrder, CatchesPinningAnUploadWithoutAWait) {
  EXPECT_GT(programs_broken_by([](Edit& edit, const Program& program, StepId step) {
              if (program.work_of(step)->pageable() && program.work_of(step)->kind == model::OpKind::H2D)
                edit.pin(step);
            }),
            5);
}

TEST(HostileOrder, CatchesLeavingTheDefaultStreamWithoutEvents) {
  EXPECT_GT(programs_broken_by([](Edit& edit, const Program& program, StepId step) {
              if (!program.on_legacy_stream(step)) edit.make_non_blocking(step);
            }),
            5);
}

}  // namespace
}  // namespace whywait::testing
