#include "analyzer/analysis/host/deed_names.hpp"

#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {

Place place_of_frame(const model::Process& process, const model::Frame& frame) {
  return {.file = process.strings[frame.file],
          .line = frame.line,
          .function = process.strings[frame.function],
          .label = frame_label(process, frame)};
}

std::string describe_frame(const model::Process& process, const model::Frame& frame) {
  const std::string label = frame_label(process, frame);
  return frame.line == 0 || frame.function == 0 ? shortened(label)
                                                : format("{} ({})", shortened(process.strings[frame.function]), label);
}

Place place_of_deed(const model::Process& process, const Deed& deed, CallId before, CallId after) {
  if (deed.purpose.frame != nullptr) return place_of_frame(process, *deed.purpose.frame);
  const auto side = [&](CallId call) {
    const std::string source = source_label(process, call);
    return source.empty() ? describe_call(process, call) : source;
  };
  Place place = place_of_stack(process, after != kNone    ? process.calls.stack[after]
                                        : before != kNone ? process.calls.stack[before]
                                                          : kNone);
  place.library.clear();
  place.label = before == kNone && after == kNone ? "host code"
                : before == kNone                 ? "before " + side(after)
                : after == kNone                  ? "after " + side(before)
                : side(before) == side(after)     ? side(after)
                                                  : format("between {} and {}", side(before), side(after));
  return place;
}

std::pair<const model::Frame*, double> slowest_function(const model::Process& process, const HostProfile& profile,
                                                        std::span<const Portion> portions) {
  const auto frame_of = [&](DeedId deed) {
    return deed == kNone ? nullptr : telling_frame(process, profile[deed].stack);
  };
  const auto functions = summed_by(summed_by(portions, by_deed), [&](DeedId deed) -> std::uint64_t {
    const model::Frame* frame = frame_of(deed);
    return frame == nullptr ? 0 : std::uint64_t{frame->file} << 32 | frame->function;
  });
  if (functions.empty()) return {};
  return {frame_of(functions.front().deed), share_of(functions.front().time, total_time(portions))};
}

}  // namespace whywait::analysis
