#include "analyzer/symbols/tail_calls.hpp"

#include <cstring>

#include "analyzer/symbols/branches.hpp"

namespace whywait::symbols {
namespace {

constexpr std::size_t kMaxJumps = 4;
constexpr int kMaxFunctionsRead = 200;

struct Callee {
  Binary* binary = nullptr;
  const Function* function = nullptr;
};

class JumpSearch {
 public:
  explicit JumpSearch(Callee goal) : goal_(goal) {}

  /// The function whose start a branch leads to. An import is sought in the same binary, then in the goal's.
  Callee destination(Binary& binary, const Branch& branch) const {
    std::optional<std::uint64_t> slot = branch.target;
    if (!branch.through_slot) {
      if (const Function* function = binary.function_at(branch.target)) {
        return function->start == branch.target ? Callee{&binary, function} : Callee{};
      }
      slot = slot_of_stub(binary.machine(), binary.bytes(branch.target, kStubBytes), branch.target);
    }
    const char* symbol = slot ? binary.import_at(*slot) : nullptr;
    if (symbol == nullptr) return {};
    if (std::strcmp(symbol, goal_.function->symbol) == 0) return goal_;
    for (Binary* owner : {&binary, goal_.binary}) {
      if (const Function* function = owner->function_named(symbol)) return {owner, function};
    }
    return {};
  }

  void follow(Callee from) {
    if (from.function == goal_.function) {
      ++ways_;
      found_.assign(way_.rbegin(), way_.rend());
      return;
    }
    if (from.function == nullptr || way_.size() == kMaxJumps || ++functions_read_ > kMaxFunctionsRead) return;
    const auto& [start, size, symbol] = *from.function;
    for (const Branch& jump : jumps_in(from.binary->machine(), from.binary->bytes(start, size), start)) {
      if (jump.target - start < size) continue;
      way_.push_back({from.binary, jump.end});
      follow(destination(*from.binary, jump));
      way_.pop_back();
    }
  }

  std::vector<CodeAddress> only_way() const {
    return ways_ == 1 && functions_read_ <= kMaxFunctionsRead ? found_ : std::vector<CodeAddress>{};
  }

 private:
  Callee goal_;
  std::vector<CodeAddress> way_;
  std::vector<CodeAddress> found_;
  int ways_ = 0;
  int functions_read_ = 0;
};

}  // namespace

std::vector<CodeAddress> tail_calls_between(CodeAddress inner, CodeAddress outer) {
  const Function* reached = inner.binary->function_at(inner.address - 1);
  // A function's cold part has a symbol of its own, but the jump to it is no call.
  if (reached == nullptr || std::strstr(reached->symbol, ".cold") != nullptr) return {};
  const auto call = call_ending_at(outer.binary->machine(),
                                   outer.binary->bytes(outer.address - kLongestCall, kLongestCall), outer.address);
  if (!call) return {};
  JumpSearch search({inner.binary, reached});
  search.follow(search.destination(*outer.binary, *call));
  return search.only_way();
}

}  // namespace whywait::symbols
