#include "analyzer/analysis/program/operators.hpp"

#include "analyzer/model/words.hpp"

namespace whywait::analysis {

HiddenSync hidden_sync_of(const Graph& graph, const Program& program, StepId copy) {
  const model::Process& process = graph.process;
  const Step& step = program.steps[copy];
  const GpuWork* work = program.work_of(copy);
  if (work == nullptr || step.caller.dialect != model::Dialect::PyTorch || work->bytes > kSmallCopyBytes ||
      graph.calls.stack[step.call] == kNone)
    return HiddenSync::None;
  const model::Stack& stack = process.stacks[graph.calls.stack[step.call]];
  const auto library = std::span(stack).first(std::ranges::find_if(stack, &model::Frame::is_users) - stack.begin());
  // What a library's own Python does is not the user's to rewrite.
  const auto is_others = [&](const model::Frame& frame) {
    return frame.kind == model::FrameKind::Python && frame.file != 0 &&
           !contains_any(process.strings[frame.file], "torch/_tensor.py torch/utils/_device.py");
  };
  if (std::ranges::any_of(library, is_others)) return HiddenSync::None;
  const auto inside = [&](std::string_view names) {
    return std::ranges::any_of(
        library, [&](const model::Frame& frame) { return contains_any(process.strings[frame.function], names); });
  };
  if (work->kind == model::OpKind::H2D) {
    constexpr std::uint64_t kLargestScalar = 8;
    if (!work->pageable()) return HiddenSync::None;
    if (work->bytes <= kLargestScalar && inside("setitem index_put")) return HiddenSync::Element;
    if (inside("getitem setitem index_Tensor index_put aten::index")) return HiddenSync::Indices;
    return work->bytes <= kLargestScalar && inside("tensor_ctor new_from_data as_tensor THPVariable_tensor")
               ? HiddenSync::Scalar
               : HiddenSync::None;
  }
  if (inside("linalg_check_errors")) return HiddenSync::Linalg;
  if (inside("repeat_interleave")) return HiddenSync::Repeats;
  if (inside("bincount")) return HiddenSync::Counts;
  if (inside("is_nonzero")) return HiddenSync::Branch;
  const bool by_mask = inside("masked_select") || (inside("nonzero") && inside("index_Tensor index_put aten::index"));
  return by_mask ? HiddenSync::Mask : HiddenSync::None;
}

bool is_fusable(const model::Process& process, OpId op) {
  return contains_any(process.strings[process.ops.name[op]], "elementwise reduce_kernel CatArrayBatchedCopy");
}

std::vector<StepId> uploads_after(const Program& program, StepId step) {
  std::vector<StepId> uploads;
  for (step = program.next_issue(step); step != kNone && program.work_of(step)->kind == model::OpKind::H2D;
       step = program.next_issue(step)) {
    if (program.work_of(step)->pageable()) uploads.push_back(step);
  }
  return uploads;
}

}  // namespace whywait::analysis
