#pragma once

#include "analyzer/cli/reporting.hpp"

namespace whywait::cli {

/// Writes one shard's JSON result into `directory`. `shard` is "I/N", or "auto" for this task's place under mpirun or
/// srun. Throws InputError.
void write_shard(ReadOptions options, const std::string& shard, const std::string& directory);

}  // namespace whywait::cli
