#include "analyzer/cli/sharding.hpp"

#include <charconv>
#include <filesystem>

#include "analyzer/cli/output.hpp"
#include "analyzer/model/environment.hpp"
#include "analyzer/model/error.hpp"
#include "analyzer/model/text.hpp"
#include "trace/processes.hpp"

namespace whywait::cli {
namespace {

Shard shard_of_this_task() {
  const trace::Task task = trace::find_task(inherited);
  if (!task.rank || !task.world_size || *task.rank >= *task.world_size)
    throw model::InputError("--shard auto needs a launcher such as mpirun or srun; without one, give --shard I/N");
  return {*task.rank, *task.world_size};
}

Shard parse_shard(const std::string& text) {
  if (text == "auto") return shard_of_this_task();
  Shard shard{-1, 0};
  const char* end = text.data() + text.size();
  const char* slash = std::from_chars(text.data(), end, shard.index).ptr;
  if (*slash != '/' || std::from_chars(slash + 1, end, shard.count).ptr != end || shard.index < 0 ||
      shard.index >= shard.count)
    throw model::InputError(format("--shard is \"{}\", but takes auto, or I/N with I from 0 to N-1", text));
  return shard;
}

}  // namespace

void write_shard(ReadOptions options, const std::string& shard, const std::string& directory) {
  options.shard = parse_shard(shard);
  if (directory.empty()) throw model::InputError("--shard needs -o DIRECTORY, where each shard leaves its result");
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error) throw model::InputError(format("cannot make the directory {}: {}", directory, error.message()));
  const std::string path = format("{}/shard-{}-of-{}.json", directory, options.shard->index, options.shard->count);
  check_output_path(path);
  write_output(path, make_report(options, "json", nullptr));
}

}  // namespace whywait::cli
