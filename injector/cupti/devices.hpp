#pragma once

#include <string>

namespace whywait::injector {

/// Asks the current context for its device's priority range. For the host's thread, as it leaves a CUDA call.
void note_priority_range();

/// Keeps the trace's devices up to date, from a thread of the recorder.
class DeviceSurvey {
 public:
  /// Reads the environment, so it belongs on a thread of the host.
  DeviceSurvey();

  /// Call only once a context has been created, which shows that the driver is up.
  void update();

 private:
  std::string probe_directory_;
  int priorities_known_ = -1;
};

}  // namespace whywait::injector
