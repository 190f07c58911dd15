#include <CLI/CLI.hpp>

#include "analyzer/cli/commands.hpp"
#include "analyzer/cli/output.hpp"
#include "analyzer/cli/reading_options.hpp"

namespace whywait::cli {

void add_explain_command(CLI::App& app, int& /*exit_code*/) {
  struct Arguments {
    ReadOptions read{.traces = {""}};
    std::vector<std::string> what;
  };
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* command = app.add_subcommand("explain", "Follow one wait back, link by link");
  command->add_option("TRACE", arguments->read.traces.front(), "A trace or .nsys-rep, or a directory of them")
      ->required();
  command->add_option("WHAT", arguments->what, "A kernel name, stream, file:line or id");
  add_reading_options(*command, arguments->read);
  add_run_option(*command, arguments->read);
  add_process_options(*command, arguments->read);
  command->footer(
      "Examples:\n"
      "  whywait explain whywait-traces              the worst wait\n"
      "  whywait explain whywait-traces pack         that kernel's worst wait\n"
      "  whywait explain whywait-traces stream 14\n"
      "  whywait explain whywait-traces halo.cu:63\n"
      "  whywait explain whywait-traces --rank 3     that rank's worst wait\n"
      "  whywait explain whywait-traces op127        an id from the report");
  command->callback([arguments] {
    write_output("", make_explanation(arguments->read, CLI::detail::join(arguments->what, " "), stdout));
  });
}

}  // namespace whywait::cli
