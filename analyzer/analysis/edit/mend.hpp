#pragma once

#include <set>

#include "analyzer/analysis/program/caller.hpp"

namespace whywait::analysis {

/// What has to go with a fix so that it does not race. It holds for every call of its site, as an edit of the source
/// does.
struct Mend {
  enum class Kind : std::uint8_t {
    UploadBuffer,    // The site's uploads fill two buffers in turn.
    SourceBuffer,    // They come from two, and the host waits for the upload before last.
    DownloadBuffer,  // Its downloads empty two in turn.
    Wait,            // The waiter's work waits for the site's latest.
    WaitForEarlier,  // For the one before that.
  };
  Kind kind = Kind::Wait;
  SiteKey site = 0;
  SiteKey waiter = 0;

  bool adds_buffer() const { return kind < Kind::Wait; }
  auto operator<=>(const Mend&) const = default;
};
using Mends = std::set<Mend>;

}  // namespace whywait::analysis
