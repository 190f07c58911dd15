#pragma once

#include "analyzer/analysis/result/result.hpp"
#include "analyzer/analysis/window/window.hpp"

namespace whywait::analysis {

struct Subject {
  OpId op = kNone;
  CallId call = kNone;  // Where a line was asked for, the call of it that held things up longest.
};

/// The operation that waited worst of those that the WHAT of `whywait explain` names; kNone if it names none.
Subject find_subject(const Graph& graph, const Window& window, const Result& result, std::string_view what);

}  // namespace whywait::analysis
