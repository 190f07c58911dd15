#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "trace/messages.hpp"

namespace whywait::trace {

/// Reads the payloads that NCCL attaches to its NVTX ranges. They name the communicator from NCCL 2.25 on.
class NcclPayloads {
 public:
  static constexpr std::string_view kDomain = "NCCL";

  /// One entry of a schema that NCCL registers.
  void describe(std::uint64_t schema, std::string_view entry, std::uint64_t offset);
  /// Takes every payload of a process in order, since it learns the communicators and counts their messages.
  std::optional<Message> read(std::string_view function, std::uint64_t schema, std::string_view payload);

 private:
  struct Layout {
    std::optional<std::uint64_t> communicator, bytes, peer, ranks, rank, devices;
  };
  struct Communicator {
    std::int32_t ranks = -1, rank = -1;
    bool several_here = false;  // A payload does not say which of this process's ranks it is for.
    std::map<std::pair<Pattern, std::int32_t>, std::int64_t> counts;
  };

  std::map<std::uint64_t, Layout> layouts_;
  std::map<std::uint64_t, Communicator> communicators_;
};

}  // namespace whywait::trace
