#include "analyzer/import/foreign_files.hpp"

#include <algorithm>
#include <filesystem>

#include "analyzer/model/text.hpp"
#include "analyzer/model/words.hpp"

namespace whywait::import {
namespace {

using namespace std::string_view_literals;

struct Packing {
  std::size_t offset;
  std::string_view magic, what, command;
};

constexpr Packing kPackings[] = {
    {257, "ustar", "a tar archive", "tar -xf"},
    {0, "PK\x03\x04", "a zip archive", "unzip"},
    {0, "PK\x05\x06", "a zip archive", "unzip"},
    {0, "7z\xbc\xaf\x27\x1c", "a 7z archive", "7z x"},
    {0, "\xfd\x37zXZ\0"sv, "compressed with xz", "xz -dk"},
    {0, "\x28\xb5\x2f\xfd", "compressed with zstd", "zstd -d"},
    {0, "\x50\x2a\x4d\x18", "compressed with zstd", "zstd -d"},  // pzstd begins with a frame to be skipped.
    {0, "\x04\x22\x4d\x18", "compressed with lz4", "lz4 -d"},
    {0, "BZh", "compressed with bzip2", "bzip2 -dk"},
    {0, "\x1f\x8b", "gzipped twice", "gunzip -k"},
    {0, "SQLite format 3", "a compressed SQLite database", "gunzip -k"},
    {0, kNsysReportMagic, "a compressed Nsight Systems report", "gunzip -k"},
};

struct Signature {
  std::string_view magic;
  NotATrace::Kind kind;
  std::string_view text;
};

constexpr std::string_view kOtherExport =
    "is a table in Parquet, Arrow or HDF5. Give the .nsys-rep itself, or the result of nsys export --type sqlite";

constexpr Signature kSignatures[] = {
    {"version https://git-lfs", NotATrace::Kind::Unknown, "is a Git LFS pointer; fetch the file with git lfs pull"},
    {"\x37\x7f\x06", NotATrace::Kind::Unrelated, "is the log of a SQLite database; give the file without -wal"},
    {"\177ELF", NotATrace::Kind::Unrelated, "is a program, not a trace; record it with whywait run"},
    {"<!doctype html", NotATrace::Kind::Unrelated, "is an HTML page, not a trace; open it in a browser"},
    {"PAR1", NotATrace::Kind::Unrelated, kOtherExport},
    {"ARROW1", NotATrace::Kind::Unrelated, kOtherExport},
    {"\x89HDF", NotATrace::Kind::Unrelated, kOtherExport},
};

/// Both XSpace and Perfetto's Trace are lists in field 1, whose tag is also JSON's line feed.
bool is_protobuf_list(std::string_view head) {
  return head.starts_with('\n') && std::ranges::any_of(head, [](char byte) { return byte > 0 && byte < '\t'; });
}

std::optional<NotATrace> name_profile(const std::string& path, std::string_view head) {
  constexpr auto kProfile = NotATrace::Kind::Profile;
  if (path.ends_with(".qdstrm"))
    return NotATrace(kProfile, "is an unfinished Nsight Systems recording; make a report of it with nsys import");
  if (path.ends_with(".ncu-rep"))
    return NotATrace(kProfile, "is an Nsight Compute report, which has no timeline; record with whywait run");
  const bool protobuf = is_protobuf_list(head);
  if (path.ends_with(".xplane.pb") || (protobuf && contains_any(head, "/host: /device:")))
    return xla_profile("xplane.pb");
  const bool perfettos = path.ends_with(".pftrace") || path.ends_with(".perfetto-trace");
  if (!protobuf && !perfettos) return std::nullopt;
  return NotATrace(perfettos ? kProfile : NotATrace::Kind::Unrelated,
                   format("is {}, which whywait cannot read; record with whywait run, or give the PyTorch profiler's "
                          "own JSON",
                          perfettos ? "a Perfetto protobuf trace" : "a protobuf file, such as a Perfetto trace"));
}

}  // namespace

std::string shell_word(const std::string& text) {
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return text.find_first_of(" \t\n'\"\\$`&|;<>(){}[]*?!#~") == std::string::npos ? text : quoted + "'";
}

NotATrace xla_profile(std::string_view form) {
  return {NotATrace::Kind::Profile,
          format("is a trace of the JAX or TensorFlow profiler ({}), which whywait cannot read; record the program "
                 "with whywait run, with that profiler off",
                 form)};
}

std::optional<NotATrace> name_foreign_file(const std::string& path, std::string_view head, bool gzipped) {
  for (const auto& [offset, magic, what, command] : kPackings) {
    if (head.size() < offset || !head.substr(offset).starts_with(magic)) continue;
    const bool also_tar = contains_any(std::filesystem::path(path).filename().string(), ".tar. .tgz .txz .tbz .tzst");
    return NotATrace(NotATrace::Kind::Packed,
                     format("is {}{}; unpack it first with: {} {}", what, gzipped && offset > 0 ? ", gzipped" : "",
                            also_tar ? "tar -xf" : command, shell_word(path)));
  }
  for (const auto& [magic, kind, text] : kSignatures) {
    if (head.starts_with(magic)) return NotATrace(kind, std::string(text));
  }
  return name_profile(path, head);
}

}  // namespace whywait::import
