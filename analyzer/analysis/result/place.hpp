#pragma once

#include "analyzer/analysis/result/cause.hpp"

namespace whywait::analysis {

/// A place in the program that makes a CUDA call. What is not known is empty, or 0.
struct Place {
  std::string file;
  std::uint32_t line = 0;
  std::string function;
  std::string module;
  std::string api;
  std::string library;  // The function between the user's code and CUDA, such as Thrust's.
  std::string label;    // "halo.cu:61", else function and module, else thread, range and kernel.
  std::uint64_t count = 0;
};

/// One wait in the recording. Any of its ids may be kNone.
struct SeenWait {
  Interval when;
  OpId waiter = kNone;   // The operation that waited.
  OpId blocker = kNone;  // The operation that it waited for, itself or through `call`.
  CallId call = kNone;   // The call that held up its thread, or that ended the host work.
};

}  // namespace whywait::analysis
