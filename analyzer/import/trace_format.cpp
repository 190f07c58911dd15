#include "analyzer/import/trace_format.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <cstring>
#include <filesystem>

#include "analyzer/import/foreign_files.hpp"
#include "analyzer/import/limits.hpp"
#include "analyzer/import/sqlite/database.hpp"
#include "analyzer/model/text.hpp"
#include "trace/format.hpp"

namespace whywait::import {
namespace {

constexpr std::size_t kSniffedBytes = 512;
constexpr std::string_view kSqliteMagic = "SQLite format 3";

std::string first_inflated_bytes(const std::string& path) {
  std::string head(kSniffedBytes, '\0');
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  const int count = file ? gzread(file.get(), head.data(), head.size()) : 0;
  // zlib 1.3.2 passes a file through unchanged if it ends within its first four bytes.
  if (count <= 0 || gzdirect(file.get()) != 0) throw model::InputError("is an empty, damaged or truncated gzip file");
  head.resize(count);
  return head;
}

/// Byte order marks, white space and the zero bytes of UTF-16 may come first.
bool may_be_json(std::string_view head) {
  using namespace std::string_view_literals;
  const std::size_t first = head.find_first_not_of(" \t\r\n\xef\xbb\xbf\xff\xfe\0"sv);
  if (first == std::string_view::npos) return head.find_first_not_of('\0') != std::string_view::npos;
  return head[first] == '{' || head[first] == '[';
}

}  // namespace

std::optional<std::string> first_bytes(const std::string& path, std::size_t count) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return std::nullopt;
  std::string bytes(count, '\0');
  const ssize_t got = read(file, bytes.data(), count);
  close(file);
  if (got < 0) return std::nullopt;
  bytes.resize(got);
  return bytes;
}

Container container_of(const std::string& path) {
  using Kind = NotATrace::Kind;
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (path == "-" && !exists(status))
    throw model::InputError("is standard input, and a trace is read more than once; save it to a file first");
  if (status.type() == std::filesystem::file_type::not_found) throw model::InputError("does not exist");
  if (error) throw model::InputError(format("cannot be read: {}", error.message()));
  if (is_directory(status)) throw NotATrace(Kind::Unrelated, "is a directory, not a trace file");
  if (!is_regular_file(status))
    throw NotATrace(Kind::Unrelated,
                    "is a pipe or a device, and a trace is read more than once; save it to a file first");
  if (std::filesystem::file_size(path) > limits::kFileBytes) {
    throw model::InputError(format("is above the size limit of {}", bytes_text(limits::kFileBytes)));
  }
  auto head = first_bytes(path, kSniffedBytes);
  if (!head) throw model::InputError(format("cannot be read: {}", std::generic_category().message(errno)));
  if (head->empty()) throw NotATrace(Kind::Unknown, "is empty");
  if (head->starts_with(kSqliteMagic)) return Container::Sqlite;
  if (head->starts_with(kNsysReportMagic)) return Container::NsysReport;
  const bool gzipped = head->starts_with("\x1f\x8b");
  if (gzipped) head = first_inflated_bytes(path);
  if (const auto foreign = name_foreign_file(path, *head, gzipped)) throw NotATrace(*foreign);
  // Whether it is a damaged report or a newer kind is for nsys to say.
  if (path.ends_with(".nsys-rep") || path.ends_with(".qdrep")) return Container::NsysReport;
  if (may_be_json(*head)) return Container::Json;
  throw NotATrace(
      Kind::Unknown,
      "is not a trace: whywait reads its own recordings, Nsight Systems reports and exports, and Kineto JSON");
}

model::Source source_of(const Database& database) {
  if (database.pragma("application_id") == trace::kApplicationId) {
    const std::int64_t version = database.pragma("user_version");
    if (version > trace::kVersion) {
      throw model::InputError(format("is in trace format {}, and this whywait reads up to format {}; update whywait",
                                     version, trace::kVersion));
    }
    return model::Source::Native;
  }
  for (const char* table : {"StringIds", "META_DATA_EXPORT", "EXPORT_META_DATA", "TARGET_INFO_GPU"}) {
    if (database.has_table(table)) return model::Source::Nsys;
  }
  if (database.has_table("StringTable")) {
    throw NotATrace(NotATrace::Kind::Profile,
                    "is an nvprof database, which whywait cannot read; record with whywait run or nsys profile");
  }
  throw NotATrace(NotATrace::Kind::Unrelated,
                  "is a SQLite database, but neither a whywait trace nor an Nsight Systems export");
}

}  // namespace whywait::import
