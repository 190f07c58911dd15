#pragma once

#include "analyzer/analysis/program/program.hpp"

namespace whywait::analysis {

/// The part of one step's host work that one line spends on one activity.
struct Chore {
  StepId step = kNone;
  DeedId deed = kNone;  // The largest of those that it stands for.
  Activity activity = Activity::Other;
  SiteKey site = 0;
  bool in_tail = false;  // It comes after the program's last call, and `step` is that thread's last.
  bool is_echo = false;  // Its thread stands still while the lead does this, which has a chore of its own.
  double share = 0;      // Of the step's host work.
  double recorded = 0;
  SeenWait seen;  // The part of it in which no kernel ran.
};

/// Of a deed that awaits an array: whether it does so inside a function of JAX's, and not right at the user's line.
bool has_jax_frame(const Graph& graph, DeedId deed);

/// For a program whose steps have their recorded times.
std::vector<Chore> find_chores(const Graph& graph, const Program& program);

/// Whether the loop runs at the pace of its DataLoader's workers, so that nothing else that it does matters.
bool is_starved(const Graph& graph, const Window& window);

}  // namespace whywait::analysis
