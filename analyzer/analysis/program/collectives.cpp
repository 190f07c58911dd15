#include "analyzer/analysis/program/collectives.hpp"

#include "analyzer/analysis/program/arguments.hpp"
#include "analyzer/model/words.hpp"

namespace whywait::analysis {

std::span<const model::Message> messages_of(const model::Process& process, OpId kernel) {
  const auto& all = process.messages;
  const auto first = std::partition_point(all.begin(), all.end(),
                                          [&](const model::Message& message) { return message.kernel < kernel; });
  return {first,
          std::find_if(first, all.end(), [&](const model::Message& message) { return message.kernel != kernel; })};
}

bool is_all_reduce(const model::Process& process, OpId op) {
  if (op == kNone || process.ops.kind[op] != model::OpKind::Collective) return false;
  const auto messages = messages_of(process, op);
  if (!messages.empty()) return messages.front().pattern == model::Pattern::AllReduce;
  return starts_with_any(process.strings[process.ops.name[op]], "ncclKernel_AllReduce ncclDevKernel_AllReduce");
}

std::optional<std::uint64_t> bytes_of(const model::Process& process, OpId kernel) {
  std::optional<std::uint64_t> bytes;
  for (const model::Message& message : messages_of(process, kernel)) {
    if (!message.bytes) return std::nullopt;
    bytes = bytes.value_or(0) + *message.bytes;
  }
  return bytes;
}

bool is_programs_buffer(const model::Process& process, model::BufferId id) {
  if (id == kNone) return false;
  const model::Buffer& buffer = process.buffers.rows[id];
  if (buffer.kind == model::BufferKind::Block) return true;
  if (buffer.stack >= process.sites.size()) return false;
  const model::Site& site = process.sites[buffer.stack];
  return site.user_depth != kNone && !is_communication(site.made_by) && !is_python(site.dialect);
}

bool shows_its_data(const model::Process& process, OpId collective) {
  return std::ranges::any_of(uses_of(process, collective),
                             [&](const model::Use& use) { return is_programs_buffer(process, use.buffer); });
}

bool share_a_buffer(const model::Process& process, OpId first, OpId second) {
  return std::ranges::any_of(uses_of(process, first), [&](const model::Use& use) {
    return is_programs_buffer(process, use.buffer) &&
           std::ranges::count(uses_of(process, second), use.buffer, &model::Use::buffer) > 0;
  });
}

bool is_made_in(const model::Process& process, CallId call, std::string_view words) {
  const Index stack = call == kNone ? Index{kNone} : process.calls.stack[call];
  return stack < process.stacks.size() && std::ranges::any_of(process.stacks[stack], [&](const model::Frame& frame) {
           return !frame.is_users && contains_any(process.strings[frame.function], words);
         });
}

std::vector<StepId> steps_of_collective(const Program& program, StepId launch) {
  std::vector<StepId> calls{launch};
  for (const auto onward : {&Step::previous, &Step::next}) {
    for (StepId id = program.steps[launch].*onward; id != kNone; id = program.steps[id].*onward) {
      const Step& step = program.steps[id];
      if (!is_librarys(step) || step.work != kNone || step.waits() || step.kind == StepKind::Removed) break;
      if (step.kind != StepKind::HostWork) calls.push_back(id);
    }
    if (onward == &Step::previous) std::ranges::reverse(calls);
  }
  return calls;
}

}  // namespace whywait::analysis
