#include "injector/sampler/python_stacks.hpp"

#include <algorithm>

#include "injector/host/clock.hpp"

namespace whywait::injector::sampler {
namespace {

constexpr std::size_t kFramesAtEachEnd = 160;
constexpr std::size_t kFramesOfCall = 2;  // The callee's, and perhaps an entry frame.
constexpr std::size_t kMostRememberedStacks = 1 << 17;

// Importing and compiling show a new stack at nearly every sample. A limit on the total would be spent before the
// program's loop begins, so the limit is on the rate, beyond which a new stack keeps only its outer frames.
constexpr std::int64_t kTimePerNewFrame = kSecond / 20'000;
constexpr std::int64_t kBurst = 20 * kSecond;
constexpr std::int64_t kBurstOfShortStacks = kBurst + kSecond;
constexpr std::size_t kFramesOfShortStack = 24;

}  // namespace

std::optional<stacks::StackId> PythonStacks::take(const PythonThread& thread, std::vector<RawFrame>& last) {
  // Code that is new to the first reading is known to the second.
  for (int reading = 0; reading < 2; ++reading) {
    const auto frames = chain_.read(thread);
    if (!frames) return std::nullopt;
    if (!resolve(*frames, last)) {
      last.clear();
      continue;
    }
    last.assign(frames->begin(), frames->end());
    if (lines_.empty()) return stacks::kNoStack;
    break;
  }
  const stacks::StackId id = lines_.empty() ? stacks::kNoStack : intern();
  return id != stacks::kNoStack ? std::optional(id) : std::nullopt;
}

bool PythonStacks::resolve(std::span<const RawFrame> frames, const std::vector<RawFrame>& last) {
  codes_.begin_stack();
  lines_.clear();
  bool whole = true;
  const std::size_t unmoved =
      std::mismatch(last.begin(), last.end(), frames.begin(), frames.end()).first - last.begin();
  for (std::size_t depth = 0; depth < frames.size(); ++depth) {
    const RawFrame& frame = frames[depth];
    if (frame.code == 0) continue;
    const Code* code = codes_.find(frame.code, depth + kFramesOfCall < unmoved);
    const std::optional<int> line = code != nullptr ? code->lines.line_at(frame.position) : std::nullopt;
    whole = whole && line;
    // The interpreter's own shims have no lines.
    if (whole && line > 0) lines_.push_back({code, static_cast<std::uint32_t>(*line)});
  }
  return whole;
}

void PythonStacks::keep_ends(std::size_t outer, std::size_t inner) {
  if (lines_.size() <= outer + inner) return;
  lines_.erase(lines_.begin() + static_cast<std::ptrdiff_t>(outer), lines_.end() - static_cast<std::ptrdiff_t>(inner));
}

stacks::StackId PythonStacks::intern() {
  if (ids_.size() > kMostRememberedStacks) ids_.clear();
  keep_ends(kFramesAtEachEnd, kFramesAtEachEnd);
  for (const std::int64_t burst : {kBurst, kBurstOfShortStacks}) {
    std::uint64_t hash = 0;
    for (const Line& line : lines_) hash = stacks::mix(stacks::mix(hash, line.code->identity), line.number);
    if (const stacks::StackId* known = ids_.find(hash)) return *known;
    if (can_afford(lines_.size(), burst)) {
      std::vector<stacks::Frame> frames;
      frames.reserve(lines_.size());
      for (const Line& line : lines_)
        frames.push_back({.function = line.code->name, .file = line.code->file, .line = line.number});
      std::reverse(frames.begin(), frames.end());
      const stacks::StackId id = stacks::add_sampled(std::move(frames));
      if (id != stacks::kNoStack) ids_[hash] = id;
      return id;
    }
    keep_ends(kFramesOfShortStack, 0);
  }
  return stacks::kNoStack;
}

bool PythonStacks::can_afford(std::size_t frames, std::int64_t burst) {
  const std::int64_t time = steady_now();
  if (paid_until_ > time + burst) return false;
  paid_until_ = std::max(paid_until_, time) + static_cast<std::int64_t>(frames) * kTimePerNewFrame;
  return true;
}

}  // namespace whywait::injector::sampler
