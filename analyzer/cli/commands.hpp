#pragma once

namespace CLI {
class App;
}

namespace whywait::cli {

inline constexpr int kDone = 0;
inline constexpr int kBudgetBroken = 1;
inline constexpr int kBadInput = 2;

// Each adds one subcommand, whose callback does the work and may set `exit_code`. Bad input is a model::InputError.
void add_run_command(CLI::App& app, int& exit_code);
void add_start_and_stop_commands(CLI::App& app, int& exit_code);
void add_report_command(CLI::App& app, int& exit_code);
void add_explain_command(CLI::App& app, int& exit_code);
void add_diff_command(CLI::App& app, int& exit_code);
void add_check_command(CLI::App& app, int& exit_code);
void add_probe_command(CLI::App& app, int& exit_code);
void add_resolve_command(CLI::App& app, int& exit_code);

}  // namespace whywait::cli
