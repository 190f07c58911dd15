#include <unistd.h>

#include <CLI/CLI.hpp>

#include "analyzer/cli/commands.hpp"
#include "analyzer/cli/reading_options.hpp"
#include "analyzer/cli/recording.hpp"
#include "analyzer/cli/switching.hpp"
#include "trace/options.hpp"
#include "trace/processes.hpp"

// The commands that record share a file, since each file with CLI11 is slow to compile.
namespace whywait::cli {
namespace {

void add_recorder_flags(CLI::App& command, const std::shared_ptr<Recording>& recording) {
  for (const trace::Variable& variable : trace::variables()) {
    const std::string flag = variable.flag == std::string("--output") ? "-o,--output" : variable.flag;
    const auto set = [recording, &variable](const std::string& value) { recording->variables[variable.name] = value; };
    if (variable.value_name == nullptr) {
      command.add_flag_callback(
          flag, [set, &variable] { set(variable.implied); }, variable.help);
    } else {
      command.add_option_function<std::string>(flag, set, variable.help)->type_name(variable.value_name);
    }
  }
}

void add_switch_command(CLI::App& app, int& exit_code, Switch direction, const char* name, const char* description) {
  CLI::App* command = app.add_subcommand(name, description);
  const auto pid = std::make_shared<int>();
  command->add_option("PID", *pid, "A process started with --paused, or one of its ancestors")->required();
  command->footer(
      "It reaches PID and all its descendants that have started CUDA.\n\n"
      "Example:\n"
      "  whywait run --paused -- ./server &     then, once the server is up:\n"
      "  whywait start $! && sleep 5 && whywait stop $! && whywait report whywait-traces");
  command->callback([pid, direction, &exit_code] { exit_code = switch_recording(*pid, direction); });
}

}  // namespace

void add_run_command(CLI::App& app, int& exit_code) {
  CLI::App* command = app.add_subcommand("run", "Record a program, then report on it");
  const auto recording = std::make_shared<Recording>();
  add_recorder_flags(*command, recording);
  command->add_option("--range", recording->reading.scope.range, "Report on the instances of this NVTX range only")
      ->type_name("NAME");
  command->add_option("--source", recording->reading.sources, "Count this package or directory as your own code")
      ->type_name("PACKAGE")
      ->allow_extra_args(false);
  add_communication_option(*command, recording->reading);
  command->add_flag("--require-trace", recording->require_trace,
                    "Exit with 2 if the program succeeds but no GPU work was recorded");
  const CLI::Option* words =
      command->add_option("COMMAND", recording->command, "The program and its arguments")->required();
  command->positionals_at_end();
  command->footer(
      "The report goes to stderr, and the exit status is the program's.\n\n"
      "Examples:\n"
      "  whywait run -- ./app args\n"
      "  whywait run --capture-range step --skip 20 --take 10 -- python train.py\n"
      "  mpirun -n 8 whywait run -- ./solver && whywait report whywait-traces");
  command->callback([command, words, recording, &exit_code] {
    // CLI11 would split a word such as [1,2], so they are taken as they were given.
    const auto given = trace::process_items(getpid(), "cmdline");
    recording->command.assign(
        given.end() - std::count(command->parse_order().begin(), command->parse_order().end(), words), given.end());
    exit_code = record_and_report(*recording);
  });
}

void add_start_and_stop_commands(CLI::App& app, int& exit_code) {
  add_switch_command(app, exit_code, Switch::Start, "start", "Start recording in a paused program");
  add_switch_command(app, exit_code, Switch::Stop, "stop", "Pause recording again, and write out what there is");
}

}  // namespace whywait::cli
