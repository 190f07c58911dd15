#pragma once

#include "analyzer/analysis/window/window.hpp"

namespace whywait::analysis {

/// With no loop to go by, start-up lasts until loading and allocating are over, if a third of the work comes after
/// that.
Time end_of_loading(const Graph& graph, Interval whole);

/// The time that the calls of `issue` spend loading code, allocating and setting up.
double time_loading(const Graph& graph, Interval issue);

/// Whether the first of these does what none of the last two thirds does, such as loading a kernel on its first use.
bool first_warms_up(const Graph& graph, std::span<const Stretch> stretches);

/// How many of the first iterations are warm-up: a third at most.
std::size_t count_warm_up(const Graph& graph, std::span<const Stretch> iterations);

/// Takes so many off the front of the window's iterations, and notes them in its rhythm.
void set_warm_up_aside(const Graph& graph, std::size_t count, Window& window);

}  // namespace whywait::analysis
