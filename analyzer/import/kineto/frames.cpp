#include "analyzer/import/kineto/frames.hpp"

#include <charconv>

#include "analyzer/import/draft/host_states.hpp"
#include "analyzer/model/words.hpp"

namespace whywait::import::kineto {
namespace {

/// The operators under these do not tell which of them the user wrote.
bool reads_tensor(BuiltIn built_in) {
  return is_one_of(built_in.type, "Tensor Parameter") && is_one_of(built_in.function, "item tolist numpy cpu");
}

std::optional<model::Frame> built_in_frame(Draft& draft, std::string_view name) {
  const BuiltIn built_in = parse_built_in(name);
  if (state_in_built_in(built_in) == model::HostState::Running && !reads_tensor(built_in)) return std::nullopt;
  const bool was_cut = name.starts_with('<') && !name.ends_with('>');
  return model::Frame{.kind = model::FrameKind::Python,
                      .function = draft.text(std::string(name) + (was_cut ? ">" : ""))};
}

}  // namespace

std::string_view without_address(std::string_view name) {
  return name.starts_with("<built-in ") ? name.substr(0, name.rfind(" at 0x")) : name;
}

std::optional<model::Frame> python_frame(Draft& draft, std::string_view name) {
  const std::size_t close = name.rfind("): ");
  const std::size_t open = close == std::string_view::npos ? close : name.rfind('(', close);
  if (open == std::string_view::npos) return built_in_frame(draft, name);
  model::Frame frame{.kind = model::FrameKind::Python};
  std::from_chars(name.data() + open + 1, name.data() + close, frame.line);
  frame.file = draft.text(name.substr(0, open));
  frame.function = draft.text(name.substr(close + 3));
  return frame;
}

bool is_pytorchs_annotation(std::string_view name) {
  return starts_with_any(name,
                         "enumerate(DataLoader) enumerate(DataPipe) Optimizer. Torch-Compiled TorchDynamo "
                         "DataParallel. DistributedDataParallel. FullyShardedDataParallel. FSDP::") ||
         contains_any(name, "(dynamo_timed) CompiledFxGraph");
}

}  // namespace whywait::import::kineto
