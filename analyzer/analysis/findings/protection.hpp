#pragma once

#include "analyzer/analysis/program/reader.hpp"

namespace whywait::analysis {

/// What a wait is there for, found by taking it away. `wait` is a call that makes its thread or a stream wait, or with
/// `implicit`, one that does so by going to the legacy default stream. Empty if that call makes nothing wait.
std::string say_what_it_protects(const ProgramReader& reader, CallId wait, bool implicit);

/// What an operation has in common with the one before it in its stream; empty if the trace does not show that.
std::string say_what_they_share(const ProgramReader& reader, OpId first, OpId second);

}  // namespace whywait::analysis
