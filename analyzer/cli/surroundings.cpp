#include "analyzer/cli/surroundings.hpp"

#include <cstdlib>

namespace whywait::cli {
namespace {

std::filesystem::path program_directory() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

}  // namespace

std::string inherited(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::filesystem::path recorder_library() { return program_directory().parent_path() / "lib" / "libwhywait.so"; }

std::filesystem::path probe_program() { return program_directory() / "whywait-probe"; }

}  // namespace whywait::cli
