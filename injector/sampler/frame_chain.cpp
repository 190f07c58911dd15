#include "injector/sampler/frame_chain.hpp"

#include <algorithm>

namespace whywait::injector::sampler {
namespace {

constexpr std::size_t kDeepestChain = 4096;  // A torn chain may be a loop.

/// How many frames, from the outermost, were the same calls in both.
std::size_t agreeing_frames(const std::vector<RawFrame>& earlier, const std::vector<RawFrame>& later) {
  const auto [one, other] = std::mismatch(earlier.begin(), earlier.end(), later.begin(), later.end());
  const bool moved_on =
      one != earlier.end() && other != later.end() && one->address == other->address && one->code == other->code;
  return one - earlier.begin() + (moved_on ? 1 : 0);
}

}  // namespace

FrameChain::FrameChain(const PythonImage& image, const MemoryReader& memory)
    : layout_(image.layout),
      thread_pthread_(stacks::runtime_layout(image.layout).thread_pthread),
      frame_bytes_(std::max<std::size_t>(layout_.frame_position + sizeof(Address), layout_.frame_owner + 1)),
      memory_(memory) {}

// The first walk is long. Later ones stop where they join it, and so are quick enough to agree on short calls too.
std::optional<std::span<const RawFrame>> FrameChain::read(const PythonThread& thread) {
  if (!walk(thread, {}, earlier_)) return std::nullopt;
  if (earlier_.empty()) return earlier_;
  if (!walk(thread, earlier_, later_)) return std::nullopt;
  if (earlier_ == later_) return earlier_;
  earlier_.swap(later_);
  if (!walk(thread, earlier_, later_)) return std::nullopt;
  const std::size_t agreeing = agreeing_frames(earlier_, later_);
  if (agreeing == 0 && earlier_ != later_) return std::nullopt;
  return std::span(earlier_).first(agreeing);
}

bool FrameChain::walk(const PythonThread& thread, const std::vector<RawFrame>& known, std::vector<RawFrame>& frames) {
  constexpr std::size_t kFramesToJoin = 3;
  for (Window& window : windows_) window.end = 0;
  frames.clear();
  const std::optional<Address> innermost = innermost_frame(thread);
  if (!innermost) return false;
  for (Address frame = *innermost; frame != 0;) {
    const char* copy = copy_of(frame, frames.empty());
    if (copy == nullptr || frames.size() == kDeepestChain) return false;
    frames.push_back(decode(frame, copy));
    frame = field_of<Address>(copy, layout_.frame_previous);
    if (frames.size() < kFramesToJoin) continue;
    const auto joint = std::search(known.rbegin(), known.rend(), frames.end() - kFramesToJoin, frames.end());
    if (joint == known.rend()) continue;
    frames.insert(frames.end(), joint + kFramesToJoin, known.rend());
    break;
  }
  std::reverse(frames.begin(), frames.end());
  return true;
}

std::optional<Address> FrameChain::innermost_frame(const PythonThread& thread) const {
  std::array<char, 256> copy{};
  if (!memory_.read(thread.state, copy.data(), thread_pthread_ + sizeof(Address)) ||
      field_of<Address>(copy.data(), thread_pthread_) != thread.pthread) {
    return 0;  // The thread has left Python.
  }
  const auto frame = field_of<Address>(copy.data(), layout_.thread_frame);
  return frame != 0 && layout_.cframe_frame >= 0 ? memory_.read<Address>(frame + layout_.cframe_frame) : frame;
}

const char* FrameChain::copy_of(Address frame, bool is_innermost) {
  const Address end = frame + frame_bytes_;
  if (end < frame) return nullptr;
  for (const Window& window : windows_) {
    if (window.start <= frame && end <= window.end) return window.bytes.data() + (frame - window.start);
  }
  // The running thread pays for each cache line of its own that is read. Those above its innermost frame are the
  // busiest, and 3.10 has its frames among other objects.
  const Address page = frame - frame % kPage;
  const bool alone = layout_.minor == 10 || end > page + kPage;
  Window& window = windows_[++copies_ % windows_.size()];
  window.start = alone ? frame : page;
  window.end = alone || is_innermost ? end : page + kPage;
  if (!memory_.read(window.start, window.bytes.data(), window.end - window.start)) return nullptr;
  return window.bytes.data() + (frame - window.start);
}

RawFrame FrameChain::decode(Address frame, const char* copy) const {
  if (layout_.frame_owner != 0 && field_of<char>(copy, layout_.frame_owner) >= stacks::kFirstEntryOwner) return {frame};
  const Address code = field_of<Address>(copy, layout_.frame_code) & ~stacks::kPointerTag;
  if (layout_.minor == 10) return {frame, code, std::ptrdiff_t{2} * field_of<int>(copy, layout_.frame_position)};
  Address instructions = code + layout_.code_size;
  if (const int own = layout_.frame_copy == 0 ? 0 : field_of<int>(copy, layout_.frame_copy); own != 0) {
    const Address copies = memory_.pointer_at(code + layout_.code_copies);
    instructions = memory_.pointer_at(copies + stacks::kCopyEntries + own * sizeof(Address));
  }
  return {frame, code, static_cast<std::ptrdiff_t>(field_of<Address>(copy, layout_.frame_position) - instructions)};
}

}  // namespace whywait::injector::sampler
