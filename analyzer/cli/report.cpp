#include "analyzer/cli/commands.hpp"
#include "analyzer/cli/output.hpp"
#include "analyzer/cli/reading_options.hpp"
#include "analyzer/cli/sharding.hpp"

namespace whywait::cli {

void add_report_command(CLI::App& app, int& /*exit_code*/) {
  struct Arguments {
    ReadOptions read;
    std::string format = "text", output, shard;
  };
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* command = app.add_subcommand("report", "Say what overlapped, why the rest waited, and what a fix is worth");
  command->add_option("TRACE", arguments->read.traces, "Traces, saved JSON results, or directories")->required();
  add_output_options(*command, arguments->format, report_formats(), arguments->output);
  add_reading_options(*command, arguments->read);
  add_run_option(*command, arguments->read);
  add_process_options(*command, arguments->read);
  command->add_option("--shard", arguments->shard, "Write part of a job's result into directory -o")
      ->type_name("I/N|auto");
  command->footer(
      "Reads traces of whywait, Nsight Systems (.nsys-rep or SQLite) and the PyTorch\n"
      "profiler. An .nsys-rep needs nsys, which exports it into ~/.cache/whywait.\n\n"
      "Examples:\n"
      "  whywait report whywait-traces\n"
      "  whywait report whywait-traces --rank 3\n"
      "  whywait report app.nsys-rep\n"
      "  whywait report trace.json.gz --range ProfilerStep --format json\n"
      "  srun whywait report traces --shard auto -o parts && whywait report parts");
  command->callback([arguments, command] {
    if (command->count("--shard") > 0) {
      if (command->count("--format") > 0 && arguments->format != "json")
        throw CLI::ValidationError("--shard writes JSON; give --format to the report that combines the shards");
      return write_shard(arguments->read, arguments->shard, arguments->output);
    }
    check_output_path(arguments->output, arguments->read.traces);
    write_output(arguments->output,
                 make_report(arguments->read, arguments->format, arguments->output.empty() ? stdout : nullptr));
  });
}

}  // namespace whywait::cli
