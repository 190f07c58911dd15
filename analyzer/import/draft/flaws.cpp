#include "analyzer/import/draft/flaws.hpp"

#include "analyzer/model/text.hpp"

namespace whywait::import {
namespace {

std::string flaw_sentence(Flaw flaw, std::uint64_t count) {
  const auto counted = [&](const char* singular, const char* plural = "") {
    return count_text(count, singular, plural);
  };
  switch (flaw) {
    case Flaw::Incomplete: return format("Left out {} without a usable time, device or stream.", counted("record"));
    case Flaw::WildTime:
      return format("Left out {} dated over 200 days from the rest of the trace.", counted("record"));
    case Flaw::EndsBeforeStart: return format("Took {} that ended before starting to last no time.", counted("record"));
    case Flaw::NoLaunchCall:
      return format(
          "The trace has no launch call for {}. Such work counts in every total, but its issue time and site are "
          "unknown.",
          counted("operation"));
    case Flaw::BeforeLaunch:
      return format(
          "{} started before being launched: the GPU's and the host's clocks disagree, so short waits are "
          "uncertain.",
          counted("operation"));
    case Flaw::OverlappingCall:
      return format("Merged or shortened {} that overlapped another of the same thread.", counted("call"));
    case Flaw::OverlappingSample:
      return format("Left out or shortened {} that overlapped another of the same thread.", counted("host sample"));
    case Flaw::UnknownCopy: return format("Left out {} of unknown direction.", counted("copy", "copies"));
    case Flaw::HostCopy: return format("Left out {} from host memory to host memory.", counted("copy", "copies"));
    case Flaw::WholeGraph:
      return format(
          "The trace shows {} without nodes. Each counts as one kernel, which hides the copies and gaps inside it; "
          "record with nsys profile --cuda-graph-trace=node.",
          counted("graph launch", "graph launches"));
    case Flaw::OpenRange: return format("Ended {} still open at the end of the trace.", counted("range"));
    case Flaw::NotUtf8: return format("Bytes that are not UTF-8 are shown as \\xNN in {}.", counted("name"));
  }
  return {};
}

}  // namespace

std::vector<std::string> Flaws::sentences() const {
  std::vector<std::string> result;
  for (std::size_t flaw = 0; flaw < kFlaws; ++flaw) {
    if (counts_[flaw] > 0) result.push_back(flaw_sentence(static_cast<Flaw>(flaw), counts_[flaw]));
  }
  return result;
}

}  // namespace whywait::import
