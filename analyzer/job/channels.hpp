#pragma once

#include <functional>

#include "analyzer/job/communication.hpp"

namespace whywait::job {

/// The kept call that posts a message, or else that completes it; none if that is not kept.
using CallOf = std::function<CallKey(const model::Message& message, bool posted)>;

/// Sorts the process's messages into their sequences, and keeps the last of each.
std::vector<Channel> list_channels(const model::Process& process, const CallOf& call_of);

/// For calls of which the trace says nothing more: they are numbered as they come.
Channel channel_of_series(const Series& series, Index row);

}  // namespace whywait::job
