#pragma once

#include <cstdint>

#include "injector/cupti/apis.hpp"

/// The events that executable graphs record. Each launch records them anew, with no call for a wait to be linked to.
namespace whywait::injector {

/// After a call that made or changed an executable graph.
void note_graph_events(const Api& api, Parameters call);

void forget_events_of_graph(std::uint64_t executable);
void forget_events_of_all_graphs();

}  // namespace whywait::injector
