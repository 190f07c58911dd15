#pragma once

#include <unordered_map>

#include "analyzer/analysis/result/host_time.hpp"

namespace whywait::report {

/// What a slice is. The first are those of model::OpKind.
enum class Look : std::uint8_t { Compute, Collective, H2D, D2H, D2D, Peer, Memset, Range, Call, Mpi, Wait };

/// "h2d", "wait".
std::string_view look_key(Look look);

constexpr bool is_operation(Look look) { return look < Look::Range; }
/// Whether the cause lies on the host, which issued an operation late.
constexpr bool is_late(analysis::Cause cause) { return cause <= analysis::Cause::HostWork; }

/// What like slices share. Its texts are those of Labels::texts, and are printable.
struct Label {
  Look look = Look::Call;
  std::optional<analysis::Cause> cause;  // Of a wait, or of a call that blocked.
  model::StringId name = 0;
  model::StringId source = 0;
  model::StringId full_name = 0;  // Of a kernel, where it differs.
  model::StringId facts = 0;      // "grid 8x1x1, block 256x1x1", "pageable memory"
};

struct LabelTable {
  model::Strings texts;
  std::vector<Label> rows;
};

/// Gives each slice its row of a LabelTable.
class Labels {
 public:
  Labels(const model::Process& process, LabelTable& table) : process_(process), table_(table) {}

  model::Index of_op(model::OpId op);
  model::Index of_call(model::CallId call, std::optional<analysis::Cause> blocked);
  model::Index of_range(model::StringId name);
  model::Index of_wait(analysis::Cause cause);
  model::Index of_host_code(model::Index row, const analysis::HostTime& time);
  model::Index of_migration();

 private:
  using Key = std::array<std::uint64_t, 4>;
  struct Hash {
    std::size_t operator()(const Key& key) const;
  };

  template <typename Make>
  model::Index find(Key key, Make make);
  model::StringId text(std::string_view raw);

  const model::Process& process_;
  LabelTable& table_;
  std::unordered_map<Key, model::Index, Hash> known_;
};

}  // namespace whywait::report
