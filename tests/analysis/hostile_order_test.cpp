// Seeded simulated programs with known data flow. Fixes are applied, and the result is run in hostile orders.
#include <gmock/gmock.h>

#include "analyzer/analysis/findings/trimming.hpp"
#include "tests/analysis/data_flow.hpp"
#include "tests/analysis/random_programs.hpp"

namespace whywait::testing {
namespace {

using namespace analysis;

constexpr std::uint32_t kSeeds = 120;

struct Generated {
  explicit Generated(std::uint32_t seed)
      : process((seed % 4 == 0 ? random_program(seed) : random_pipeline(seed)).finish()),
        graph(process),
        window(choose_window(graph, {"step"})),
        replay(graph, window),
        // A program this small is all one seam, so its data flows from step to step too.
        whole(replay.seams().at(0)),
        flow(process, whole, seed) {}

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
    const std::vector<Fix> fixes = propose_fixes({generated.graph, generated.window, generated.replay.programs()});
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
