#pragma once

/// Looks at what the host's threads are doing, about once a millisecond, from a thread of its own. It sends no signal
/// and follows none of the host's pointers, so the host cannot tell.
namespace whywait::injector::sampler {

/// It takes samples while the SampleLog's window is open. What it cannot do becomes a notice.
void start(int cpus, bool with_stacks);

/// While one lives nothing is sampled: a thread of the host is waiting for the recorder, which is none of its own
/// doing. Safe in a signal handler.
struct Blindfold {
  Blindfold();
  Blindfold(const Blindfold&) = delete;
  ~Blindfold();
};

/// For an interpreter that is loaded after start(). It asks the loader, so call it from one background thread.
void look_for_python();

}  // namespace whywait::injector::sampler
