#include "trace/options.hpp"

#include <charconv>
#include <cmath>
#include <stdexcept>
#include <string_view>

namespace whywait::trace {
namespace {

enum Which : std::uint8_t {
  kOutput,
  kLabel,
  kRunId,
  kDelay,
  kDuration,
  kRange,
  kSkip,
  kTake,
  kProfilerApi,
  kPaused,
  kMaxSize,
  kHangTimeout,
  kStacks,
  kBuffers,
  kAllBuffers,
  kHostSamples,
  kCupti,
};

constexpr Variable kVariables[] = {
    {"WHYWAIT_OUTPUT", "--output", "DIR", nullptr, "Where traces go (default: whywait-traces)"},
    {"WHYWAIT_LABEL", "--label", "TEXT", nullptr, "A name for this run, shown in reports"},
    {"WHYWAIT_RUN_ID", "--run-id", "ID", nullptr, "Treat all processes given this id as one run"},
    {"WHYWAIT_DELAY", "--delay", "SECONDS", nullptr, "Start recording this long after CUDA starts"},
    {"WHYWAIT_DURATION", "--duration", "SECONDS", nullptr, "Stop recording this long after it starts"},
    {"WHYWAIT_CAPTURE_RANGE", "--capture-range", "NAME", nullptr, "Start recording when this NVTX range opens"},
    {"WHYWAIT_SKIP", "--skip", "N", nullptr, "Let N instances of the capture range pass first"},
    {"WHYWAIT_TAKE", "--take", "M", nullptr, "Stop recording after M instances of the capture range"},
    {"WHYWAIT_PROFILER_API", "--profiler-api", nullptr, "1", "Record between cudaProfilerStart and cudaProfilerStop"},
    {"WHYWAIT_PAUSED", "--paused", nullptr, "1", "Record between `whywait start PID` and `whywait stop PID`"},
    {"WHYWAIT_MAX_SIZE", "--max-size", "SIZE", nullptr,
     "Stop recording as a process's trace nears this size, such as 500M"},
    {"WHYWAIT_HANG_TIMEOUT", "--hang-timeout", "SECONDS", nullptr,
     "Record what is unfinished after the GPU has been silent this long (default: 30; 0 is never)"},
    {"WHYWAIT_STACKS", "--no-stacks", nullptr, "0", "Take no call stacks, so reports have no source lines"},
    {"WHYWAIT_BUFFERS", "--no-buffers", nullptr, "0", "Record no addresses, so no fix is checked against its data"},
    {"WHYWAIT_ALL_BUFFERS", "--all-buffers", nullptr, "1", "Record the buffers of every launch, whatever that costs"},
    {"WHYWAIT_HOST_SAMPLES", "--no-host-samples", nullptr, "0",
     "Do not sample the host's threads, so host time has no lines"},
    {"WHYWAIT_CUPTI", "--cupti", "FILE", nullptr, "The libcupti.so to use"},
};

std::string title(Which which) { return std::string(kVariables[which].flag) + " (" + kVariables[which].name + ")"; }

class Reader {
 public:
  explicit Reader(const std::function<std::string(const char*)>& lookup) : lookup_(lookup) {}

  std::string text(Which which) const { return lookup_(kVariables[which].name); }

  bool toggle(Which which, bool unset) const {
    const std::string value = text(which);
    if (!value.empty() && value != "0" && value != "1") refuse(which, "0 or 1");
    return value.empty() ? unset : value == "1";
  }

  std::uint64_t count(Which which, std::uint32_t least) const {
    const std::string value = text(which);
    std::uint32_t number = 0;
    if (!value.empty() && (!parse(value, number) || number < least)) {
      refuse(which, "a whole number from " + std::to_string(least) + " to 4294967295");
    }
    return number;
  }

  std::int64_t seconds(Which which, std::int64_t unset, bool zero_allowed) const {
    const std::string value = text(which);
    if (value.empty()) return unset;
    double number = 0;
    if (!parse(value, number) || !(number >= 0 && number <= 1e9) || (number == 0 && !zero_allowed)) {
      refuse(which, zero_allowed ? "a number of seconds" : "a number of seconds above 0");
    }
    return static_cast<std::int64_t>(std::ceil(number * 1e9));
  }

  std::uint64_t bytes(Which which) const {
    std::string value = text(which);
    if (value.empty()) return 0;
    if (value.ends_with('B')) value.pop_back();
    double unit = 1;
    if (const auto at = std::string_view("kKmMgGtT").find(value.empty() ? ' ' : value.back());
        at != std::string_view::npos) {
      unit = std::pow(1000.0, static_cast<int>(at / 2 + 1));
      value.pop_back();
    }
    double number = 0;
    if (!parse(value, number) || !(number * unit >= 1e6 && number * unit <= 1e18)) {
      refuse(which, "a size of 1M or more, such as 500M or 2G");
    }
    return static_cast<std::uint64_t>(number * unit);
  }

 private:
  template <typename Number>
  static bool parse(const std::string& value, Number& number) {
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
    return error == std::errc() && end == value.data() + value.size();
  }

  [[noreturn]] void refuse(Which which, const std::string& wanted) const {
    throw std::invalid_argument(title(which) + " must be " + wanted + ", not '" + text(which) + "'");
  }

  const std::function<std::string(const char*)>& lookup_;
};

void check_combination(const Options& options) {
  std::string starter;
  for (const auto& [which, used] :
       {std::pair{kDelay, options.delay_ns != 0}, std::pair{kRange, !options.range.empty()},
        std::pair{kProfilerApi, options.profiler_api}, std::pair{kPaused, options.paused}}) {
    if (!used) continue;
    if (!starter.empty()) {
      throw std::invalid_argument(starter + " and " + title(which) + " both say when recording starts; give only one");
    }
    starter = title(which);
  }
  if (options.all_buffers && !options.buffers)
    throw std::invalid_argument(title(kAllBuffers) + " and " + title(kBuffers) + " contradict each other");
  if (options.range.empty() && (options.skip != 0 || options.take != 0)) {
    throw std::invalid_argument(title(options.skip != 0 ? kSkip : kTake) + " needs " + title(kRange));
  }
}

}  // namespace

std::span<const Variable> variables() { return kVariables; }

Options read_options(const std::function<std::string(const char*)>& lookup) {
  const Reader read(lookup);
  Options options;
  if (!read.text(kOutput).empty()) options.output = read.text(kOutput);
  options.label = read.text(kLabel);
  options.run_id = read.text(kRunId);
  options.cupti = read.text(kCupti);
  options.stacks = read.toggle(kStacks, true);
  options.buffers = read.toggle(kBuffers, true);
  options.all_buffers = read.toggle(kAllBuffers, false);
  options.host_samples = read.toggle(kHostSamples, true);
  options.delay_ns = read.seconds(kDelay, 0, true);
  options.range = read.text(kRange);
  options.profiler_api = read.toggle(kProfilerApi, false);
  options.paused = read.toggle(kPaused, false);
  options.skip = read.count(kSkip, 0);
  options.take = read.count(kTake, 1);
  options.duration_ns = read.seconds(kDuration, 0, false);
  options.max_bytes = read.bytes(kMaxSize);
  options.hang_timeout_ns = read.seconds(kHangTimeout, options.hang_timeout_ns, true);
  if (const std::int64_t given = read.seconds(kHangTimeout, 0, true)) options.exit_patience_ns = given;
  check_combination(options);
  return options;
}

}  // namespace whywait::trace
