#pragma once

#include "analyzer/model/process.hpp"
#include "analyzer/symbols/owners.hpp"

/// Whose code a Python frame is.
namespace whywait::symbols {

/// The file of whatever exec() or `python -c` was given.
inline constexpr std::string_view kNoFile = "<string>";

/// `file` is relative in Kineto traces, which cut off the entry of sys.path.
Owner owner_of_python(std::string_view file);

/// Whether the user's script was given to `python -c`, so that kNoFile may be theirs.
bool runs_script_from_command_line(const model::Process& process);

/// Whether a function in kNoFile is of a kind that libraries write, as for a dataclass or a named tuple.
bool is_generated_function(std::string_view function);

/// "forward" of "torch_dynamo_resume_in_forward_at_12", which torch.compile writes after a graph break. Else empty.
std::string_view resumed_function(std::string_view function);

}  // namespace whywait::symbols
