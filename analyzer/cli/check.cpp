#include "analyzer/cli/checking.hpp"
#include "analyzer/cli/commands.hpp"
#include "analyzer/cli/output.hpp"
#include "analyzer/cli/reading_options.hpp"

namespace whywait::cli {

void add_check_command(CLI::App& app, int& exit_code) {
  struct Arguments {
    CheckOptions check;
    std::string output;
  };
  const auto arguments = std::make_shared<Arguments>();
  CheckOptions& check = arguments->check;
  // An unset shell variable must not turn a budget off.
  const CLI::Validator given([](const std::string& value) { return value.empty() ? "is empty" : ""; }, "");
  CLI::App* command = app.add_subcommand("check", "Fail when a run breaks its budgets: a gate for CI");
  command->add_option("TRACE", check.read.traces, "One run's traces or .nsys-rep, or their directory")->required();
  CLI::Option* init = command->add_flag("--init", check.init, "Write budgets that this run keeps");
  command->add_flag("--force", check.force, "Replace the budget file")->needs(init);
  command->add_option("--budgets", check.budget_file, std::string("By default ") + CheckOptions::kBudgetFile)
      ->type_name("FILE")
      ->check(given);
  command->add_option("--min-overlap", check.min_overlap, "Such as copy_compute=80%")
      ->type_name("PAIR=SHARE")
      ->allow_extra_args(false);
  command->add_option("--max-stall", check.max_stall, "Such as host_sync=5% or allocation=20us")
      ->type_name("CAUSE=LIMIT")
      ->allow_extra_args(false);
  command->add_option("--baseline", check.baseline, "No slower than this run, and no new blocking site")
      ->type_name("TRACE")
      ->check(given)
      ->excludes(init);
  command->add_option("--max-slowdown", check.max_slowdown, "In place of the baseline's noise")
      ->type_name("SHARE")
      ->check(given);
  add_output_options(*command, check.format, document_formats(), arguments->output);
  init->excludes("--output");
  add_reading_options(*command, check.read);
  add_run_option(*command, check.read);
  command->footer(
      "Exits 0 if all budgets are kept, 1 if one is broken, 2 if it cannot tell.\n\n"
      "Examples:\n"
      "  whywait check --init whywait-traces     once; then commit the file\n"
      "  whywait check whywait-traces\n"
      "  whywait check whywait-traces --max-stall host_sync=5% --baseline main");
  command->callback([arguments, command, &exit_code] {
    // `check --init --format json > FILE` would look like a way to write the budgets, and is not.
    if (arguments->check.init && command->count("--format") > 0 && arguments->check.format != "all")
      throw CLI::ExcludesError("--init", "--format");
    std::vector<std::string> inputs = arguments->check.read.traces;
    inputs.insert(inputs.end(), {arguments->check.baseline, arguments->check.budget_file, CheckOptions::kBudgetFile});
    check_output_path(arguments->output, inputs);
    const Checked checked = make_check(arguments->check, arguments->output.empty() ? stdout : nullptr);
    write_output(arguments->output, checked.text);
    if (!checked.passed) exit_code = kBudgetBroken;
  });
}

}  // namespace whywait::cli
