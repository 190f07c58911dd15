// Usage: check_sites SOURCE TRACE. Prints the sites of each process, and fails unless every comment "expect API COUNT"
// in SOURCE is matched by that many calls at its line.
#include <cstdio>
#include <fstream>
#include <map>
#include <sstream>

#include "analyzer/import/discover.hpp"
#include "analyzer/import/import.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/symbols/names.hpp"
#include "analyzer/symbols/symbols.hpp"

namespace {

using namespace whywait;
using Counts = std::map<std::string, int>;  // By "file:line API".

Counts print_sites(const model::Process& process) {
  Counts counts;
  Counts rows;
  for (const model::CallId call : process.calls.ids()) {
    const model::Index stack = process.calls.stack[call];
    const model::Site site = stack != model::kNone ? process.sites[stack] : model::Site{};
    const std::string api = process.api_kind(call) == model::ApiKind::Launch ? "launch" : process.api_name(call);
    const std::string key =
        format("{}:{} {}", symbols::file_name(process.strings[site.user.file]), site.user.line, api);
    ++counts[key];
    ++rows[stack == model::kNone ? key + " (no stack)"
                                 : format("{} in {} via {}", key, process.strings[site.user.function],
                                          process.strings[site.library.function])];
  }
  for (const auto& [row, count] : rows) std::printf("%7d %s\n", count, printable(row).c_str());
  for (const std::string& warning : process.warnings) std::printf("warning: %s\n", printable(warning).c_str());
  return counts;
}

bool meets_expectations(const std::string& source, Counts counts) {
  constexpr std::string_view kMark = " expect ";
  std::ifstream file(source);
  int met = 0;
  int missed = 0;
  int number = 1;
  for (std::string line; std::getline(file, line); ++number) {
    const std::size_t mark = line.find(kMark);
    if (mark == std::string::npos) continue;
    std::string api;
    int expected = 0;
    std::istringstream(line.substr(mark + kMark.size())) >> api >> expected;
    const std::string key = format("{}:{} {}", symbols::file_name(source), number, api);
    ++(counts[key] == expected ? met : missed);
    if (counts[key] != expected) std::printf("FAILED %s: %d calls, not %d\n", key.c_str(), counts[key], expected);
  }
  std::printf("%s: %d of %d sites as expected\n", source.c_str(), met, met + missed);
  return met > 0 && missed == 0;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  bool passed = true;
  const import::Found found = import::find_traces(argv[2]);
  for (const import::TraceFile& file : found.runs.front().files) {
    for (model::Process& process : import::read_trace(file.path)) {
      symbols::find_sites(process, {});
      passed = meets_expectations(argv[1], print_sites(process)) && passed;
    }
  }
  return passed ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
