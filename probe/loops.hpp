#pragma once

namespace whywait::probe {

/// Nanoseconds per operation in tight loops, in one process. A child sends it to its parent as bytes.
struct LoopTimes {
  bool traced = false;
  double launch = 0;  // On the host.
  double copy = 0;
  double event = 0;
  double idle_sync = 0;
  double launch_and_sync = 0;
  double graph_node = 0;
  double device_kernel = 0;  // On the device, with everything queued beforehand.
  double device_copy = 0;
  double device_graph_node = 0;
  double download = 0;  // A tiny upload travels inside its command, and a download cannot.
  double device_download = 0;
};

/// For each CPU number that arrives on standard input, times every loop once on that CPU and writes the LoopTimes.
void serve_loops(int ordinal);

}  // namespace whywait::probe
