#include "analyzer/cli/surroundings.hpp"

namespace whywait::cli {
namespace {

std::filesystem::path program_directory() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

}  // namespace

std::filesystem::path recorder_library() { return program_directory().parent_path() / "lib" / "libwhywait.so"; }

std::filesystem::path probe_program() { return program_directory() / "whywait-probe"; }

}  // namespace whywait::cli
