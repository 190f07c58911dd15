#include <CLI/CLI.hpp>
#include <cstdio>
#include <set>

#include "analyzer/cli/commands.hpp"
#include "analyzer/cli/terminal.hpp"
#include "analyzer/import/discover.hpp"
#include "analyzer/model/error.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/symbols/symbols.hpp"

namespace whywait::cli {
namespace {

/// Of every run in a directory: each needs its lines before the program is rebuilt.
std::vector<std::string> traces_to_resolve(const std::vector<std::string>& arguments) {
  std::vector<std::string> paths;
  for (const std::string& argument : arguments) {
    const std::size_t before = paths.size();
    const import::Found found = import::find_traces(argument, import::Reports::LeaveUnexported);
    for (const std::string& sentence : found.skipped) tell(sentence);
    for (const import::Run& run : found.runs) {
      for (const import::TraceFile& file : run.files) {
        if (file.source == model::Source::Native) paths.push_back(file.path);
      }
    }
    if (paths.size() == before) {
      throw model::InputError(format(
          "{} holds no trace that whywait recorded, and other tools' traces have no addresses to resolve", argument));
    }
  }
  return paths;
}

int resolve_traces(const std::vector<std::string>& arguments) {
  int exit_code = kDone;
  std::set<std::string> said;  // The ranks of a job share their binaries.
  const auto say = [&](const std::string& sentence) {
    if (said.insert(sentence).second) tell(sentence);
  };
  for (const std::string& path : traces_to_resolve(arguments)) {
    try {
      const symbols::Stored stored = symbols::store_lines(path);
      for (const std::string& warning : stored.warnings) say(warning);
      const std::string outcome = stored.resolved > 0
                                      ? "resolved " + count_text(stored.resolved, "address", "addresses")
                                      : "nothing new to store";
      std::printf("%s: %s\n", printable(path).c_str(), outcome.c_str());
    } catch (const model::InputError& error) {
      say(error.what());
      exit_code = kBadInput;
    }
  }
  return exit_code;
}

}  // namespace

void add_resolve_command(CLI::App& app, int& exit_code) {
  CLI::App* command =
      app.add_subcommand("resolve", "Store source lines in traces, so they can be read without the binaries");
  const auto traces = std::make_shared<std::vector<std::string>>();
  command->add_option("TRACE", *traces, "Trace files, or directories of them")->required();
  command->footer(
      "Run it where the program's binaries are, before rebuilding them. `whywait run` does it by itself.\n\n"
      "Example:\n"
      "  LD_PRELOAD=libwhywait.so ./app && whywait resolve whywait-traces");
  command->callback([traces, &exit_code] { exit_code = resolve_traces(*traces); });
}

}  // namespace whywait::cli
