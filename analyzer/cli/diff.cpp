#include "analyzer/cli/commands.hpp"
#include "analyzer/cli/comparing.hpp"
#include "analyzer/cli/output.hpp"
#include "analyzer/cli/reading_options.hpp"

namespace whywait::cli {

void add_diff_command(CLI::App& app, int& /*exit_code*/) {
  struct Arguments {
    DiffOptions diff;
    std::string output;
  };
  const auto arguments = std::make_shared<Arguments>();
  DiffOptions& diff = arguments->diff;
  CLI::App* command = app.add_subcommand("diff", "Say what changed between two runs");
  command->add_option("BEFORE", diff.before, "A trace, a saved JSON result, or a directory")->required();
  command->add_option("AFTER", diff.after, "The same, after the change")->required();
  add_output_options(*command, diff.format, document_formats(), arguments->output);
  add_reading_options(*command, diff.read);
  command->add_option("--noise", diff.noise, "How far runs differ anyway, if you know: 3%")->type_name("SHARE");
  command->footer(
      "Examples:\n"
      "  whywait diff before after\n"
      "  whywait diff before.nsys-rep after.nsys-rep\n"
      "  whywait diff whywait-traces whywait-traces     its last two runs\n"
      "  whywait diff main.json whywait-traces --format markdown");
  command->callback([arguments] {
    check_output_path(arguments->output, {arguments->diff.before, arguments->diff.after});
    write_output(arguments->output, make_diff(arguments->diff, arguments->output.empty() ? stdout : nullptr));
  });
}

}  // namespace whywait::cli
