#include <algorithm>
#include <utility>

#include "analyzer/import/native/address_space.hpp"
#include "analyzer/model/side_by_side.hpp"
#include "analyzer/model/signature.hpp"
#include "trace/format.hpp"

namespace whywait::import::native {
namespace {

using model::Access;
using model::BufferId;
using model::Use;
using trace::AddressRole;

// The recorder reads no more than 8 KiB of arguments.
constexpr std::size_t kMostAddresses = 1024, kMostParameters = 8192;
constexpr std::uint64_t kLongestShift = 128;

struct Address {
  Use use;
  bool is_argument = false, is_whole_argument = false;
};

/// Says which buffer each address was in at the time, and what the work's signature lets it do there.
class Resolver {
 public:
  Resolver(Recording& from, model::Process& process)
      : from_(from), process_(process), buffers_(process.buffers), space_(from, buffers_) {
    from.database.scan("address_lists", "list role parameter offset address bytes exact", [&](const Row& row) {
      const auto is = [&](AddressRole role) { return row[1] == static_cast<int>(role); };
      const bool is_argument = is(AddressRole::Argument);
      const Use use{.address = plausible_address(row[4]),
                    .bytes = is_argument ? 0 : plausible_address(row[5]),
                    .parameter = static_cast<std::uint16_t>(row[2]),
                    .access = is_argument               ? Access::Unsure
                              : is(AddressRole::Source) ? Access::Reads
                                                        : Access::Writes,
                    .exact = row[6] != 0};
      std::vector<Address>& list = lists_[row[0]];
      if (list.size() <= kMostAddresses) list.push_back({use, is_argument, is_argument && row[3] == 0});
    });
    lists_[0];
    from.database.scan("scalar_lists", "id hashes", [&](const Row& row) {
      const std::string_view bytes = row.text(1);
      const std::size_t first = buffers_.hashes.size(), count = std::min(bytes.size() / 4, kMostParameters);
      buffers_.hashes.resize(first + count);
      bytes.copy(reinterpret_cast<char*>(buffers_.hashes.data() + first), 4 * count);
      scalars_[row[0]] = {.first_hash = static_cast<Index>(first), .hashes = static_cast<Index>(count)};
    });
    from.database.scan("node_arguments", "node addresses scalars", [&](const Row& row) {
      nodes_[row[0]] = {0, row.maybe(1), row.maybe(2)};
    });
    from.database.scan("graph_updates", "graph time_ns", [&](const Row& row) { updates_[row[0]] = row[1]; });
  }

  void resolve() {
    const Table<CallId, Index> noted =
        std::exchange(process_.calls.given, Table<CallId, Index>(process_.calls.size(), kNone));
    std::vector<std::tuple<Time, CallId, OpId>> order;
    order.reserve(from_.given.size());
    for (const CallId call : process_.calls.ids()) {
      if (noted[call] != kNone &&
          (is_free(process_.api_kind(call)) || process_.api_kind(call) == model::ApiKind::PoolAlloc))
        order.emplace_back(from_.given[noted[call]].time, call, kNone);
    }
    for (const OpId op : process_.ops.ids()) {
      const CallId call = process_.ops.call[op];
      if (call != kNone && noted[call] != kNone) order.emplace_back(from_.given[noted[call]].time, call, op);
    }
    const auto middle = order.begin() + std::ssize(order) / 2;
    model::side_by_side(order.size(),
                        {[&] { std::sort(order.begin(), middle); }, [&] { std::sort(middle, order.end()); }});
    // The halves overlap only at their seam, as a rule.
    if (middle != order.begin())
      std::inplace_merge(std::upper_bound(order.begin(), middle, *middle), middle, order.end());
    for (const auto& [time, call, op] : order) {
      if (space_.advance_to(time)) resolved_ = {};
      const Lists& own = from_.given[noted[call]];
      if (op == kNone) {
        process_.calls.given[call] = add(own, call, 0);
      } else if (const Lists* lists = process_.ops.graph_node[op] == kNone ? &own : lists_of_node(op, time)) {
        process_.ops.given[op] = add(*lists, call, is_kernel(process_.ops.kind[op]) ? process_.ops.name[op] : 0);
      }
    }
  }

 private:
  const Lists* lists_of_node(OpId op, Time time) const {
    // Such a launch may give the nodes other arguments than they were instantiated with.
    if (process_.api_name(process_.ops.call[op]) == "cuGraphLaunchWithArguments") return nullptr;
    const std::int64_t node = from_.graph_nodes[process_.ops.graph_node[op]][0];
    return updates_.get(node >> 32, time) < time ? nullptr : nodes_.find(node);
  }

  /// `kernel` is 0 for anything else.
  Index add(const Lists& lists, CallId call, StringId kernel) {
    const std::vector<Address>* addresses = lists_.find(lists.addresses);
    const model::Given* scalars = scalars_.find(lists.scalars);
    if (addresses == nullptr || addresses->size() > kMostAddresses || (kernel != 0 && scalars == nullptr)) return kNone;
    if (std::any_of(addresses->begin(), addresses->end(), [&](auto& one) { return one.is_argument != (kernel != 0); }))
      return kNone;
    model::Given given = scalars == nullptr ? model::Given{} : *scalars;
    const auto& parameters = signature_of(kernel);
    // A driver that knows nothing of a kernel answers as it does for one without parameters.
    if (parameters && !parameters->empty() && given.hashes == 0) return kNone;

    const std::pair key(*lists.addresses, kernel);
    const auto known = resolved_.find(key);
    const auto hashes = [](const model::Given& of) { return std::pair(of.first_hash, of.hashes); };
    if (known != resolved_.end() && hashes(buffers_.given[known->second]) == hashes(given)) return known->second;
    const auto row = static_cast<Index>(buffers_.given.size());
    if (known != resolved_.end()) {
      given.first_use = buffers_.given[known->second].first_use;
      given.uses = buffers_.given[known->second].uses;
    } else {
      given.first_use = static_cast<Index>(buffers_.uses.size());
      add_uses(*addresses, parameters && parameters->size() == given.hashes ? *parameters : Signature());
      given.uses = static_cast<Index>(buffers_.uses.size()) - given.first_use;
    }
    if (!note_first_uses(std::span(buffers_.uses).subspan(given.first_use, given.uses), call)) resolved_[key] = row;
    buffers_.given.push_back(given);
    return row;
  }

  using Signature = std::vector<model::Parameter>;

  const std::optional<Signature>& signature_of(StringId kernel) {
    const auto [signature, fresh] = signatures_.try_emplace(kernel);
    if (fresh) signature->second = model::parameters_of(process_.strings[kernel]);
    return signature->second;
  }

  void add_uses(const std::vector<Address>& addresses, const Signature& parameters) {
    for (auto [use, is_argument, is_whole_argument] : addresses) {
      use.buffer = space_.find(use.address);
      const bool typed = is_whole_argument && use.parameter < parameters.size();
      if (typed) {
        use.access = parameters[use.parameter].access;
        use.pointee = parameters[use.parameter].pointee;
      }
      if (is_argument && use.buffer == kNone) {
        // What is in no buffer counts only as a pointer in its own right, and not as the end of one.
        const BufferId before = space_.find(use.address - 1);
        if (!is_whole_argument || before != kNone || (typed && !parameters[use.parameter].is_pointer)) continue;
      }
      if (is_argument && use.buffer != kNone) buffers_.rows[use.buffer].given_to_kernel = true;
      buffers_.uses.push_back(use);
      if (is_argument && use.buffer != kNone) add_neighbour(use);
    }
  }

  /// A pointer at the very end of a buffer may be that of the next, shifted for indices that start above zero.
  void add_neighbour(Use use) {
    const model::Buffer& own = buffers_.rows[use.buffer];
    const std::uint64_t end = own.address + own.bytes;
    if (use.address == own.address || end - use.address > kLongestShift) return;
    use.buffer = space_.find(use.address = end);
    if (use.buffer == kNone || buffers_.rows[use.buffer].address != end) return;
    use.access = std::min(use.access, Access::Unsure);
    use.by_shift = true;
    buffers_.uses.push_back(use);
  }

  /// Returns whether a block was used for the first time.
  bool note_first_uses(std::span<Use> uses, CallId call) {
    const auto is_unused = [&](const Use& use) {
      return use.buffer != kNone && !use.by_shift && buffers_.rows[use.buffer].first_use == kNone;
    };
    bool any = false;
    for (Use& use : uses) {
      use.first = is_unused(use) && space_.seen_from_the_start(use.buffer) && use.access != Access::Reads;
      if (use.first) use.access = Access::Writes;
      any |= use.first;
    }
    for (const Use& use : uses) {
      if (is_unused(use)) buffers_.rows[use.buffer].first_use = call;
    }
    return any;
  }

  Recording& from_;
  model::Process& process_;
  model::Buffers& buffers_;
  AddressSpace space_;
  IdTable<std::vector<Address>> lists_;
  IdTable<model::Given> scalars_;
  IdTable<Lists> nodes_;
  IdTable<Time> updates_;
  std::unordered_map<StringId, std::optional<Signature>> signatures_;
  std::map<std::pair<std::int64_t, StringId>, Index> resolved_;  // While no buffer has come or gone.
};

}  // namespace

void resolve_given(Recording& from, model::Process& process) {
  const auto names_buffer = [](const model::Migration& migration) { return migration.buffer != kNone; };
  if (!from.given.empty() || std::ranges::any_of(process.migrations, names_buffer)) Resolver(from, process).resolve();
}

}  // namespace whywait::import::native
