#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

/// What to record and where. `whywait run` passes its flags to the recorder as these variables.
namespace whywait::trace {

struct Options {
  std::string output = "whywait-traces";
  std::string label;
  std::string run_id;
  std::string cupti;
  bool stacks = true;
  bool buffers = true;
  bool all_buffers = false;
  bool host_samples = true;

  // At most one of these five decides when recording starts.
  std::int64_t delay_ns = 0;
  std::string range;
  bool profiler_api = false;
  bool paused = false;
  bool in_blocks = false;  // Of `whywait.record()`.

  std::uint64_t skip = 0;
  std::uint64_t take = 0;  // 0 is no limit, as in the next two.
  std::int64_t duration_ns = 0;
  std::uint64_t max_bytes = 0;
  std::int64_t hang_timeout_ns = 30'000'000'000;
  /// Shorter unless a hang timeout is given: an exit would cut a kernel that never ends off at once.
  std::int64_t exit_patience_ns = 5'000'000'000;

  bool may_start_again() const { return profiler_api || paused || in_blocks; }
  bool starts_at_once() const { return delay_ns == 0 && range.empty() && !may_start_again(); }
  void leave_windows_to_blocks() {
    delay_ns = 0;
    range.clear();
    profiler_api = paused = false;
    in_blocks = true;
  }
};

struct Variable {
  const char* name;
  const char* flag;
  const char* value_name;  // Null for a flag that takes no value...
  const char* implied;     // ...and sets the variable to this.
  const char* help;
};

std::span<const Variable> variables();

/// Names the process that started a run, for the processes that it starts in turn.
inline constexpr const char* kInvocationVariable = "WHYWAIT_INVOCATION";

/// The libraries that the driver and NVTX load as they start, and the one that whywait took the driver's from.
inline constexpr const char* kCudaInjectionVariable = "CUDA_INJECTION64_PATH";
inline constexpr const char* kNvtxInjectionVariable = "NVTX_INJECTION64_PATH";
inline constexpr const char* kDisplacedInjectionVariable = "WHYWAIT_DISPLACED_INJECTION";
/// Set where LD_PRELOAD is only `whywait run`'s doing. The recorder then takes both out of the environment again.
inline constexpr const char* kOwnPreloadVariable = "WHYWAIT_OWN_PRELOAD";

inline bool names_whywait(const std::string& path) { return path.find("libwhywait") != std::string::npos; }
inline bool is_another_tool(const std::string& path) { return !path.empty() && path != "none" && !names_whywait(path); }

/// `lookup` gives a variable's value, empty if it is unset. Throws std::invalid_argument, naming flag and variable.
Options read_options(const std::function<std::string(const char*)>& lookup);

}  // namespace whywait::trace
