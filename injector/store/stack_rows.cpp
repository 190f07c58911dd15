#include "injector/store/stack_rows.hpp"

#include <span>
#include <unordered_set>

#include "injector/events/facts.hpp"
#include "injector/stacks/stacks.hpp"

namespace whywait::injector {
namespace {

/// It belongs to the writer, of which there is one at a time.
struct StackArchive {
  struct Frame {
    stacks::ModuleId module;
    std::uint32_t line;
    std::uint64_t offset;
    const std::string *function, *file;
  };

  void add(const stacks::News& news) {
    modules.insert(modules.end(), news.modules.begin(), news.modules.end());
    for (const stacks::Stack& stack : news.stacks) {
      std::vector<Frame>& kept = frames[stack.id];
      kept.reserve(stack.frames.size());
      for (const stacks::Frame& frame : stack.frames)
        kept.push_back({frame.module, frame.line, frame.offset, name(frame.function), name(frame.file)});
    }
  }
  const std::string* name(const std::string& text) { return &*names.insert(text).first; }

  std::vector<stacks::Module> modules;
  std::unordered_map<stacks::StackId, std::vector<Frame>> frames;
  std::unordered_set<std::string> names;
};

void write_stack(Database& database, Catalog& catalog, stacks::StackId id,
                 std::span<const StackArchive::Frame> frames) {
  int depth = 0;
  for (const StackArchive::Frame& frame : frames) {
    if (frame.module != 0) {
      database.run("INSERT INTO stack_frames (stack, depth, kind, module, offset) VALUES (?, ?, ?, ?, ?)", id, depth++,
                   trace::FrameKind::Native, frame.module, frame.offset);
    } else {
      database.run("INSERT INTO stack_frames (stack, depth, kind, function, file, line) VALUES (?, ?, ?, ?, ?, ?)", id,
                   depth++, trace::FrameKind::Python, catalog.string(*frame.function), catalog.string(*frame.file),
                   frame.line);
    }
  }
}

}  // namespace

void StackRows::flush() {
  auto& archive = immortal<StackArchive>();
  const stacks::News news = stacks::take_news();
  archive.add(news);
  for (; modules_written_ < archive.modules.size(); ++modules_written_) {
    const stacks::Module& module = archive.modules[modules_written_];
    database_.run("INSERT INTO modules VALUES (?, ?, ?)", module.id, module.path, module.build_id);
  }
  for (const std::string& warning : news.warnings) note_for_good("stacks", warning);

  const std::vector<stacks::StackId> named = catalog_.take_named_stacks();
  if (several_traces_) {
    for (const stacks::StackId id : named) write_stack(database_, catalog_, id, archive.frames[id]);
    return;
  }
  for (const stacks::Stack& stack : news.stacks) write_stack(database_, catalog_, stack.id, archive.frames[stack.id]);
  archive.frames.clear();
  archive.names.clear();
}

}  // namespace whywait::injector
