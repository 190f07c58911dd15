#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analyzer/model/error.hpp"
#include "analyzer/model/process.hpp"

namespace whywait::import {

/// The file is a sound trace, but nothing ran on a GPU in it. A launcher or a data loader leaves such a file.
class NoGpuActivity : public model::InputError {
 public:
  using model::InputError::InputError;
};

/// Told now and then, on the reading thread, what share of the file (0 to 1) has been read.
using Progress = std::function<void(double share)>;

/// Reads one trace file of any source, told by its content. Gives one process, or for an Nsight Systems export every
/// process that used a GPU, by pid. Each has at least one operation. Throws model::InputError, naming the file.
/// Writes nothing but the cached export of an Nsight Systems report, and may run on several threads at once.
std::vector<model::Process> read_trace(const std::string& path, const Progress& progress = {});

}  // namespace whywait::import
