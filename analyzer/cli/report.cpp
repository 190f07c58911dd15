#include <CLI/CLI.hpp>

#include "analyzer/cli/commands.hpp"
#include "analyzer/cli/output.hpp"
#include "analyzer/cli/reporting.hpp"

namespace whywait::cli {

void add_report_command(CLI::App& app, int& /*exit_code*/) {
  struct Arguments {
    ReadOptions read;
    std::string format = "text", output;
  };
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* command = app.add_subcommand("report", "Say what overlapped, why the rest waited, and what a fix is worth");
  command
      ->add_option("TRACE", arguments->read.traces,
                   "A trace of whywait, Nsight Systems or PyTorch, or a directory of them")
      ->required();
  command->add_option("--range", arguments->read.range, "Analyse only the instances of this NVTX range or annotation");
  command->add_option("--source", arguments->read.sources, "A package that counts as your own code")
      ->allow_extra_args(false);
  command->add_option("--format", arguments->format, "The output's format")->check(CLI::IsMember({"text", "json"}));
  command->add_option("-o,--output", arguments->output, "Write to this file");
  command->footer(
      "Examples:\n"
      "  whywait report whywait-traces\n"
      "  whywait report trace.json.gz --range ProfilerStep --format json");
  command->callback([arguments] {
    check_output_path(arguments->output);
    write_output(arguments->output,
                 make_report(arguments->read, arguments->format, arguments->output.empty() ? stdout : nullptr));
  });
}

}  // namespace whywait::cli
