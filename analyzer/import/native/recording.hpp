#pragma once

#include <unordered_map>

#include "analyzer/import/draft/draft.hpp"
#include "analyzer/import/sqlite/database.hpp"

namespace whywait::import::native {

/// What the ids of one of the trace's tables stand for in the draft.
template <typename Value>
class IdTable {
 public:
  IdTable() = default;
  IdTable(IdTable&&) noexcept = default;

  Value& operator[](std::int64_t id) {
    if (Value* known = at_place(id)) return *known;
    Value& value = values_[id];
    if (const auto place = static_cast<std::uint64_t>(id); place <= 2 * values_.size()) {
      if (place >= places_.size()) places_.resize(place + 1);
      places_[place] = &value;
    }
    return value;
  }

  /// Null for a NULL id too.
  const Value* find(std::optional<std::int64_t> id) const {
    if (!id) return nullptr;
    if (const Value* known = at_place(*id)) return known;
    const auto found = values_.find(*id);
    return found == values_.end() ? nullptr : &found->second;
  }

  Value get(std::optional<std::int64_t> id, Value otherwise) const {
    const Value* value = find(id);
    return value ? *value : otherwise;
  }

 private:
  Value* at_place(std::uint64_t place) const { return place < places_.size() ? places_[place] : nullptr; }

  std::unordered_map<std::int64_t, Value> values_;
  std::vector<Value*> places_;  // The recorder counts its ids from 1, so most are found without hashing.
};

/// The rows of address_lists and scalar_lists that a call or a node has, and the moment at which they hold.
struct Lists {
  Time time = 0;
  std::optional<std::int64_t> addresses, scalars;
};

/// 0 for what cannot be an address or a size, so that any two can be added.
inline std::uint64_t plausible_address(std::int64_t value) {
  return value < 0 || value >= std::int64_t{1} << 57 ? 0 : value;
}

/// One of whywait's own traces that is being read. trace/schema.cpp describes its tables.
struct Recording {
  Database& database;
  Draft draft;
  IdTable<std::string> strings;
  IdTable<StreamId> streams;
  IdTable<ThreadId> threads;
  IdTable<Index> stacks;
  Interner<1> graph_nodes;
  std::vector<Lists> given;  // Until they are resolved, Calls::given holds rows of this.

  std::string_view text(std::optional<std::int64_t> id) const {
    const std::string* found = strings.find(id);
    return found ? std::string_view(*found) : std::string_view();
  }
};

/// The process table.
class Facts {
 public:
  explicit Facts(Database& database);

  std::string text(const std::string& key) const;
  std::optional<std::int64_t> number(const std::string& key) const;

 private:
  std::map<std::string, std::pair<std::string, std::optional<std::int64_t>>> values_;
};

/// Strings, settings, devices, streams and threads.
void read_dictionaries(Recording& from);
void read_stacks(Recording& from);
/// Calls, syncs, event records, ranges and overheads.
void read_host_records(Recording& from);
/// What the host's threads and child processes were seen doing.
void read_samples(Recording& from, const Facts& facts);
/// Kernels, copies and memsets. After the host's records.
void read_device_records(Recording& from);
/// After the host's records.
void read_migrations(Recording& from);
/// After the operations.
void read_graphs(Recording& from);

/// What `whywait probe` saved. Whatever is missing or implausible in it stays unknown.
void apply_probe(std::string_view json, model::Device& device, std::optional<model::TracerCost>& cost);

/// Gives a launch whose stack was not taken that of the samples around it, where they agree.
void borrow_stacks(model::Process& process);
/// Fills Process::buffers, and gives operations and frees their rows of it.
void resolve_given(Recording& from, model::Process& process);
/// After a fault on the GPU, an operation without times did not hang: it was lost, or never ran.
void set_untimed_aside(model::Process& process);

/// The end of a record from its nullable duration.
Time end_of(Time start, std::optional<Time> duration);

}  // namespace whywait::import::native
