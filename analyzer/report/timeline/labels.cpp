#include "analyzer/report/timeline/labels.hpp"

#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/report/phrases.hpp"

namespace whywait::report {
namespace {

using model::CallId;
using model::Index;
using model::kNone;
using model::OpId;

std::string operation_facts(const model::Process& process, OpId op) {
  std::string facts;
  const auto add = [&](std::string_view fact) { facts += format("{}{}", facts.empty() ? "" : ", ", fact); };
  const model::Operations& ops = process.ops;
  if (ops.launch[op] != kNone && process.launches[ops.launch[op]].grid[0] != 0) {
    const model::Launch& launch = process.launches[ops.launch[op]];
    add(format("grid {}x{}x{}", launch.grid[0], launch.grid[1], launch.grid[2]));
    add(format("block {}x{}x{}", launch.block[0], launch.block[1], launch.block[2]));
  }
  if (ops.memory[op] == model::MemoryKind::Pageable) add("pageable memory");
  if (ops.memory[op] == model::MemoryKind::Pinned) add("pinned memory");
  if (ops.memory[op] == model::MemoryKind::Managed) add("managed memory");
  if ((ops.flags[op] & model::kFromGraph) != 0) add("part of a graph");
  if (ops.is_unfinished(op)) add("not seen to end");
  return facts;
}

constexpr std::uint64_t look_code(Look look, std::uint64_t variant = 0) {
  return static_cast<std::uint64_t>(look) | variant << 8;
}

}  // namespace

std::string_view look_key(Look look) {
  return std::array{"compute", "collective", "h2d", "d2h", "d2d", "peer", "memset", "range", "call", "mpi", "wait"}
      [static_cast<std::size_t>(look)];
}

std::size_t Labels::Hash::operator()(const Key& key) const {
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(key.data()), sizeof(Key)});
}

template <typename Make>
Index Labels::find(Key key, Make make) {
  const auto [entry, added] = known_.try_emplace(key, static_cast<Index>(table_.rows.size()));
  if (added) table_.rows.push_back(make());
  return entry->second;
}

model::StringId Labels::text(std::string_view raw) { return table_.texts.intern(printable(raw)); }

Index Labels::of_op(OpId op) {
  const model::Operations& ops = process_.ops;
  const auto look = static_cast<Look>(ops.kind[op]);
  const CallId call = ops.call[op];
  const Key key{look_code(look, ops.flags[op] << 8 | static_cast<unsigned>(ops.memory[op])),
                is_kernel(ops.kind[op]) ? ops.name[op] : ops.bytes[op], ops.launch[op],
                call == kNone ? kNone : process_.calls.stack[call]};
  return find(key, [&] {
    const model::StringId name = text(analysis::op_name(process_, op));
    const model::StringId full_name = text(process_.strings[ops.name[op]]);
    return Label{.look = look,
                 .name = name,
                 .source = text(analysis::source_label(process_, call)),
                 .full_name = full_name == name ? 0 : full_name,
                 .facts = text(operation_facts(process_, op))};
  });
}

Index Labels::of_call(CallId call, std::optional<analysis::Cause> blocked) {
  const Look look = process_.api_kind(call) == model::ApiKind::Mpi ? Look::Mpi : Look::Call;
  const Key key{look_code(look, blocked ? static_cast<unsigned>(*blocked) + 1 : 0), process_.calls.api[call],
                process_.calls.stack[call]};
  return find(key, [&] {
    return Label{look, blocked, text(process_.api_name(call)), text(analysis::source_label(process_, call))};
  });
}

Index Labels::of_range(model::StringId name) {
  return find({look_code(Look::Range), name},
              [&] { return Label{.look = Look::Range, .name = text(process_.strings[name])}; });
}

Index Labels::of_wait(analysis::Cause cause) {
  return find({look_code(Look::Wait, static_cast<unsigned>(cause))}, [&] {
    return Label{Look::Wait, cause, text(cause_key(cause))};
  });
}

Index Labels::of_host_code(Index row, const analysis::HostTime& time) {
  return find({look_code(Look::Wait), std::uint64_t{row} + 1}, [&] {
    const analysis::Place& place = time.place;
    const bool has_own_line = time.names_function();
    return Label{.look = Look::Wait,
                 .cause = analysis::Cause::HostWork,
                 .name = text(has_own_line ? place.function : place.label),
                 .source = text(has_own_line ? place.label : ""),
                 .facts = text(state_text(time) + (time.inside.empty() ? "" : ", mostly in " + time.inside))};
  });
}

Index Labels::of_migration() {
  return find({look_code(Look::D2D), 0, 0, ~std::uint64_t{0}},
              [&] { return Label{.look = Look::D2D, .name = text("page migration")}; });
}

}  // namespace whywait::report
