#include "analyzer/analysis/naming.hpp"

#include <algorithm>

#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

constexpr std::size_t kLongestName = 48;
// Ranges nest a few deep, but a framework puts thousands of finished siblings between a call and its parent.
constexpr std::size_t kRangesSearched = 20'000;

std::string_view base_name(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

const model::Site* site_of(const model::Process& process, CallId call) {
  if (call == kNone || process.calls.stack[call] >= process.sites.size()) return nullptr;
  return &process.sites[process.calls.stack[call]];
}

std::string module_name(const model::Process& process, const model::Frame& frame) {
  return frame.module == kNone ? "" : std::string(base_name(process.modules[frame.module].path));
}

std::string without_brackets(std::string_view name) {
  std::string outer;
  int depth = 0;
  for (const char letter : name) {
    depth += letter == '<' || letter == '(';
    if (depth == 0) outer += letter;
    depth -= depth > 0 && (letter == '>' || letter == ')');
  }
  return outer;
}

}  // namespace

std::string shortened(std::string text) {
  if (text.size() <= kLongestName) return text;
  std::size_t cut = kLongestName - 3;
  while ((text[cut] & 0xc0) == 0x80) --cut;  // Keep UTF-8 whole.
  return text.substr(0, cut) + "...";
}

std::string short_kernel_name(std::string_view name) {
  std::string text = without_brackets(name);
  if (text.starts_with("void ")) text.erase(0, 5);
  if (const auto scope = text.rfind("::"); scope != std::string::npos) text.erase(0, scope + 2);
  // CUTLASS names every kernel alike, and tells them apart by the first template argument.
  if (const auto open = name.find('<'); (text == "Kernel" || text == "Kernel2") && open != std::string_view::npos) {
    const std::string_view argument = name.substr(open + 1, name.find_first_of("<>,", open + 1) - open - 1);
    if (!argument.empty()) text = argument.substr(argument.rfind(':') + 1);
  }
  return shortened(!text.empty() ? text : name.empty() ? "unnamed kernel" : std::string(name));
}

std::string op_name(const model::Process& process, OpId op) {
  static constexpr EnumArray<model::OpKind, const char*, model::kOpKinds> kNouns{
      {"", "", "upload", "download", "device copy", "peer copy", "memset"}};
  const auto& ops = process.ops;
  if (is_kernel(ops.kind[op])) return short_kernel_name(process.strings[ops.name[op]]);
  if (ops.bytes[op] == 0) return kNouns[ops.kind[op]];
  return format("{} {}", bytes_text(static_cast<double>(ops.bytes[op])), kNouns[ops.kind[op]]);
}

std::string op_id(OpId op) { return format("op{}", op.row()); }

std::string stream_label(const model::Process& process, StreamId stream) {
  const model::Stream& row = process.streams[stream];
  if (row.name != 0) return format("stream {} ({})", row.id, process.strings[row.name]);
  return format("stream {}{}", row.id, row.kind == model::StreamKind::LegacyDefault ? " (default)" : "");
}

std::string thread_label(const model::Process& process, ThreadId thread) {
  const model::Thread& row = process.threads[thread];
  const std::string label = format("thread {}", row.id);
  const std::string& name = process.strings[row.name];
  return name.empty() || name.starts_with(label) ? label : format("{} ({})", label, name);
}

std::string frame_label(const model::Process& process, const model::Frame& frame) {
  if (frame.file != 0 && frame.line != 0) return format("{}:{}", base_name(process.strings[frame.file]), frame.line);
  const std::string module = module_name(process, frame);
  if (frame.function == 0) return module.empty() ? "" : format("{}+{:#x}", module, frame.offset);
  const std::string& function = process.strings[frame.function];
  if (frame.kind != model::FrameKind::Native) return function;
  return module.empty() ? short_kernel_name(function) : format("{} in {}", short_kernel_name(function), module);
}

std::string source_label(const model::Process& process, CallId call) {
  const model::Site* site = site_of(process, call);
  return site == nullptr ? "" : frame_label(process, site->user);
}

std::string enclosing_range(const model::Process& process, ThreadId thread, Interval when) {
  auto range = std::upper_bound(process.ranges.begin(), process.ranges.end(), when.start,
                                [](Time start, const model::Range& row) { return start < row.start; });
  for (std::size_t searched = 0; range != process.ranges.begin() && searched < kRangesSearched; ++searched) {
    --range;
    if (range->names_work && range->thread == thread && range->end >= when.end)
      return shortened(process.strings[range->name]);
  }
  return "";
}

Place place_of_stack(const model::Process& process, Index stack) {
  if (stack >= process.sites.size()) return {.count = 1};
  const model::Site& site = process.sites[stack];
  // Cython's generated names say nothing that the API's name does not.
  const std::string& library = process.strings[site.library.function];
  return {.file = process.strings[site.user.file],
          .line = site.user.line,
          .function = process.strings[site.user.function],
          .module = module_name(process, site.user),
          .library = library.starts_with("__pyx_") ? "" : library,
          .label = frame_label(process, site.user),
          .count = 1};
}

Place place_of(const model::Process& process, CallId call, OpId op) {
  Place place = place_of_stack(process, process.calls.stack[call]);
  place.api = process.api_name(call);
  if (!place.label.empty()) return place;
  const ThreadId thread = process.calls.thread[call];
  place.label = thread_label(process, thread);
  const std::string range = enclosing_range(process, thread, {process.calls.start[call], process.calls.end[call]});
  if (!range.empty() && range != place.library) place.label += format(", in \"{}\"", range);
  if (op != kNone) place.label += format(", {}", op_name(process, op));
  return place;
}

std::string describe_op(const model::Process& process, OpId op) {
  const std::string source = source_label(process, process.ops.call[op]);
  if (source.empty()) return format("{} (stream {})", op_name(process, op), process.streams[process.ops.stream[op]].id);
  return format("{} ({})", op_name(process, op), source);
}

std::string describe_call(const model::Process& process, CallId call) {
  const Place place = place_of(process, call);
  const bool has_source = !source_label(process, call).empty();
  return format("{} ({})", place.api, has_source || place.library.empty() ? place.label : "in " + place.library);
}

}  // namespace whywait::analysis
