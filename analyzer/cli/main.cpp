#include <CLI/CLI.hpp>
#include <cstdio>
#include <memory>
#include <string>

#include "analyzer/cli/commands.hpp"
#include "analyzer/cli/terminal.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::cli {
namespace {

/// Keeps the footers as they are written. CLI11 2.5 and later reflow them, which runs the examples' columns together.
class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_footer(const CLI::App*) const override { return ""; }

  std::string make_help(const CLI::App* app, std::string name, CLI::AppFormatMode mode) const override {
    std::string help = Formatter::make_help(app, std::move(name), mode);
    help.erase(help.find_last_not_of('\n') + 1);
    return help + "\n\n" + app->get_footer() + "\n";
  }
};

int dispatch(int argc, char** argv) {
  CLI::App app{"whywait tells why a CUDA program's streams do not overlap, at which line, and what a fix is worth.",
               "whywait"};
  app.formatter(std::make_shared<HelpFormatter>());
  app.set_version_flag("--version", "whywait " WHYWAIT_VERSION);
  app.require_subcommand(0, 1);
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    return format("whywait: {}\nRun with --help for more information.\n", printable(error.what()));
  });
  app.footer(
      "Examples:\n"
      "  whywait run -- ./app args        record a program and report on it\n"
      "  whywait report whywait-traces    report on the newest run in a directory\n"
      "  whywait COMMAND --help           that command's options and examples");
  int exit_code = kDone;
  // Commands, in the order of the help text.
  add_run_command(app, exit_code);
  add_report_command(app, exit_code);
  add_explain_command(app, exit_code);
  add_diff_command(app, exit_code);
  add_check_command(app, exit_code);
  add_probe_command(app, exit_code);
  add_resolve_command(app, exit_code);
  add_start_and_stop_commands(app, exit_code);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kDone : kBadInput;
  }
  if (!app.get_subcommands().empty()) return exit_code;
  std::fputs(app.help().c_str(), stderr);
  return kBadInput;
}

}  // namespace
}  // namespace whywait::cli

int main(int argc, char** argv) {
  try {
    return whywait::cli::dispatch(argc, argv);
  } catch (const std::bad_alloc&) {
    std::fputs("whywait: out of memory\n", stderr);
  } catch (const std::exception& error) {
    whywait::cli::tell(error.what());
  }
  return whywait::cli::kBadInput;
}
