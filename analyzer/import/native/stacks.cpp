#include <algorithm>

#include "analyzer/import/draft/names.hpp"
#include "analyzer/import/limits.hpp"
#include "analyzer/import/native/recording.hpp"
#include "trace/format.hpp"

namespace whywait::import::native {
namespace {

using FramesByDepth = std::vector<std::pair<std::int64_t, model::Frame>>;

void sort_by_depth(FramesByDepth& frames) {
  std::stable_sort(frames.begin(), frames.end(), [](auto& a, auto& b) { return a.first < b.first; });
}

/// By module id and offset.
std::map<std::pair<std::int64_t, std::int64_t>, FramesByDepth> read_resolved_lines(Recording& from) {
  std::map<std::pair<std::int64_t, std::int64_t>, FramesByDepth> lines;
  from.database.scan("resolved_lines", "module offset depth function file line", [&](const Row& row) {
    lines[{row[0], row[1]}].emplace_back(row[2], model::Frame{.function = from.draft.text(row.text(3)),
                                                              .file = from.draft.text(row.text(4)),
                                                              .line = static_cast<std::uint32_t>(row[5])});
  });
  for (auto& [address, inlined] : lines) sort_by_depth(inlined);
  return lines;
}

}  // namespace

void read_stacks(Recording& from) {
  Draft& draft = from.draft;
  model::Process& process = draft.process;
  IdTable<Index> modules;
  from.database.scan("modules", "id path build_id", [&](const Row& row) {
    modules[row[0]] = static_cast<Index>(process.modules.size());
    // The path is opened later, so it keeps its bytes.
    process.modules.push_back({std::string(row.text(1)), as_valid_utf8(row.text(2))});
  });
  const auto lines = read_resolved_lines(from);

  std::map<std::int64_t, FramesByDepth> stacks;
  from.database.scan("stack_frames", "stack depth kind module offset function file line", [&](const Row& row) {
    FramesByDepth& frames = stacks[row[0]];
    if (row[2] == static_cast<int>(trace::FrameKind::Python)) {
      frames.emplace_back(row[1], model::Frame{.kind = model::FrameKind::Python,
                                               .function = draft.text(from.text(row.maybe(5))),
                                               .file = draft.text(from.text(row.maybe(6))),
                                               .line = static_cast<std::uint32_t>(row[7])});
      return;
    }
    static const FramesByDepth kUnresolved(1);
    const auto resolved = lines.find({row[3], row[4]});
    for (auto [depth, frame] : resolved == lines.end() ? kUnresolved : resolved->second) {
      frame.module = modules.get(row.maybe(3), kNone);
      frame.offset = row[4];
      if (frames.size() < 8 * limits::kStackFrames) frames.emplace_back(row[1], frame);
    }
  });
  process.stacks.emplace_back();
  for (auto& [id, frames] : stacks) {
    sort_by_depth(frames);
    from.stacks[id] = static_cast<Index>(process.stacks.size());
    model::Stack& stack = process.stacks.emplace_back();
    stack.reserve(frames.size());
    for (const auto& [depth, frame] : frames) stack.push_back(frame);
    frames = FramesByDepth();
  }
}

void borrow_stacks(model::Process& process) {
  struct Series {
    Index sample = kNone;
    std::vector<CallId> unsampled;  // The calls since that sample.
  };
  model::Calls& calls = process.calls;
  const auto lend = [&](Series& series) {
    if (series.sample == kNone || process.stacks[series.sample].empty()) return;
    for (const CallId call : series.unsampled) {
      calls.stack[call] = series.sample;
      calls.flags[call] |= model::kBorrowedStack;
    }
  };
  if (process.stacks.size() > 1) {
    Table<CallId, StringId> kernel(calls.size());
    for (const OpId op : process.ops.ids()) {
      if (process.ops.call[op] != kNone) kernel[process.ops.call[op]] = process.ops.name[op];
    }
    model::KeyedRows<3, Series> all;
    for (const CallId call : calls.ids()) {
      if (kernel[call] == 0 || process.api_kind(call) != model::ApiKind::Launch) continue;
      Series& series = all[{calls.thread[call].row(), kernel[call], calls.stream[call].row()}];
      if (calls.stack[call] == kNone) {
        series.unsampled.push_back(call);
        continue;
      }
      if (calls.stack[call] == series.sample) lend(series);
      series.sample = calls.stack[call];
      series.unsampled.clear();
    }
    // The recorder takes a sample whenever the stack changes, so the last one holds to the end.
    for (Series& series : all.values()) lend(series);
  }
  std::replace(calls.stack.begin(), calls.stack.end(), Index{0}, Index{kNone});
}

}  // namespace whywait::import::native
