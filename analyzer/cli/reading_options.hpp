#pragma once

#include <CLI/CLI.hpp>

#include "analyzer/cli/reporting.hpp"

/// The options that commands which read traces have in common.
namespace whywait::cli {

inline void add_communication_option(CLI::App& command, ReadOptions& read) {
  command.add_option("--communication", read.communication, "Kernels whose name holds this are communication")
      ->type_name("WORD")
      ->check([](const std::string& word) { return word.empty() ? "needs a part of a kernel's name" : ""; })
      ->allow_extra_args(false);
}

inline void add_reading_options(CLI::App& command, ReadOptions& read) {
  command.add_option("--range", read.scope.range, "Only this NVTX range or annotation")->type_name("NAME");
  command.add_option("--phase", read.scope.phase, "Judge this phase, as the report numbers them")
      ->type_name("N")
      ->check(CLI::Range(1, 1 << 20).description(""))
      ->excludes("--range");
  command.add_option("--source", read.sources, "A package or directory that is your own code")
      ->type_name("PACKAGE")
      ->allow_extra_args(false);
  add_communication_option(command, read);
  command.add_option("-j,--workers", read.workers, "Traces analysed at once; by default one per core")->type_name("N");
}

inline void add_run_option(CLI::App& command, ReadOptions& read) {
  command.add_option("--run", read.run, "The run with this label or id")->type_name("LABEL");
}

inline void add_process_options(CLI::App& command, ReadOptions& read) {
  command.add_option("--rank", read.rank, "Only this rank of a job")->type_name("N");
  command.add_option("--pid", read.pid, "Only this process")->type_name("N");
}

inline void add_output_options(CLI::App& command, std::string& format, const std::vector<std::string>& formats,
                               std::string& file) {
  command.add_option("--format", format, CLI::detail::join(formats, ", "))
      ->type_name("FORMAT")
      ->check(CLI::IsMember(formats).description(""));
  command.add_option("-o,--output", file, "Write to this file")->type_name("FILE");
}

}  // namespace whywait::cli
