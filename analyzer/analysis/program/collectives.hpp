#pragma once

#include "analyzer/analysis/program/program.hpp"

/// What a trace shows of a collective beyond its times.
namespace whywait::analysis {

/// Empty where the trace does not say what the kernel does.
std::span<const model::Message> messages_of(const model::Process& process, OpId kernel);
bool is_all_reduce(const model::Process& process, OpId op);
/// Of all its messages.
std::optional<std::uint64_t> bytes_of(const model::Process& process, OpId kernel);

/// Whether the buffer is the program's, and not one of a communication library's own.
bool is_programs_buffer(const model::Process& process, model::BufferId buffer);
/// Whether the collective was seen to be given the program's buffers. NCCL may pass them through memory instead.
bool shows_its_data(const model::Process& process, OpId collective);
bool share_a_buffer(const model::Process& process, OpId first, OpId second);

/// Whether a frame that is not the user's, anywhere in the call's stack, has one of the words in its function's name.
bool is_made_in(const model::Process& process, CallId call, std::string_view words);

/// Whether the step is one of the records, waits and launches that a communication library makes for its user.
inline bool is_librarys(const Step& step) {
  return step.caller.library == model::Library::Nccl || step.caller.library == model::Library::ProcessGroup;
}
inline bool issues_collective(const Program& program, StepId id) {
  return program.steps[id].work != kNone && program.work_of(id)->kind == model::OpKind::Collective;
}
/// The library's calls around a collective's launch, as far as the next that issues work or waits.
std::vector<StepId> steps_of_collective(const Program& program, StepId launch);

}  // namespace whywait::analysis
