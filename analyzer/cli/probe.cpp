#include "analyzer/cli/probe.hpp"

#include <CLI/CLI.hpp>

#include "analyzer/cli/commands.hpp"

namespace whywait::cli {

void add_probe_command(CLI::App& app, int& /*exit_code*/) {
  struct Options {
    std::string format = "text";
    int device = 0;
  };
  const auto options = std::make_shared<Options>();
  CLI::App* command = app.add_subcommand("probe", "Measure what this GPU can overlap, and by what rules");
  command->add_option("--format", options->format, "text, json")
      ->type_name("FORMAT")
      ->check(CLI::IsMember({"text", "json"}).description(""));
  command->add_option("--device", options->device, "The GPU's CUDA ordinal (default: 0)")->type_name("N");
  command->footer(
      "It takes a few seconds and needs the GPU to itself. The result is saved, and later traces carry it.\n\n"
      "Examples:\n"
      "  whywait probe\n"
      "  CUDA_DEVICE_MAX_CONNECTIONS=1 whywait probe --format json");
  command->callback([options] { become_probe(options->format.c_str(), options->device); });
}

}  // namespace whywait::cli
