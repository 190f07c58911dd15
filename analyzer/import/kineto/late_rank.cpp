#include <rapidjson/document.h>
#include <zlib.h>

#include <filesystem>
#include <memory>

#include "analyzer/import/kineto/events.hpp"
#include "analyzer/import/limits.hpp"

namespace whywait::import::kineto {
namespace {

constexpr std::size_t kTailBytes = 8 << 20;  // The ranks of a large job's process groups take megabytes.

/// At least that many of the last bytes. What is wrong with a damaged file is said when it is read.
std::string tail_of(const std::string& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) return "";
  const std::uint64_t size = std::filesystem::file_size(path);
  if (gzdirect(file.get()) != 0 && size > kTailBytes) gzseek(file.get(), size - kTailBytes, SEEK_SET);
  const std::uint64_t most = std::min(limits::kFileBytes, limits::kGzipRatioFromBytes + size * limits::kGzipRatio);
  std::string tail;
  std::array<char, 1 << 16> block;
  std::uint64_t total = 0;
  for (int count = 0; total <= most && (count = gzread(file.get(), block.data(), block.size())) > 0; total += count) {
    if (tail.size() >= 2 * kTailBytes) tail.erase(0, kTailBytes);
    tail.append(block.data(), count);
  }
  return tail;
}

}  // namespace

Record find_late_rank(const std::string& path) {
  constexpr std::string_view kKey = "\"distributedInfo\"";
  const std::string tail = tail_of(path);
  const std::size_t value = tail.find('{', tail.rfind(kKey));
  Record header;
  if (value == std::string::npos) return header;
  rapidjson::Document info;
  info.Parse<rapidjson::kParseStopWhenDoneFlag | rapidjson::kParseIterativeFlag>(tail.c_str() + value);
  if (!info.IsObject()) return header;
  for (const auto& [key, field] : {std::pair("rank", Field::Rank), std::pair("world_size", Field::WorldSize)}) {
    if (info.HasMember(key) && info[key].IsInt64()) header.set(field, info[key].GetInt64());
  }
  return header;
}

}  // namespace whywait::import::kineto
