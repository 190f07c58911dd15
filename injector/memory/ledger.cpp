#include "injector/memory/ledger.hpp"

#include <mutex>
#include <utility>

#include "injector/host/clock.hpp"
#include "injector/host/guest.hpp"
#include "injector/stacks/hash_table.hpp"

namespace whywait::injector::ledger {
namespace {

using trace::AllocationKind;

constexpr std::size_t kMostChanges = 100'000;  // Waiting for the writer. Past that, the recorder stops looking.
constexpr std::size_t kSpareEntries = 16'384;

std::atomic<bool> changes_wait{false};

class Ledger {
 public:
  std::mutex mutex;
  std::vector<Change> changes;
  bool window_open = false, affordable = true;

  bool has_held(std::uint64_t key) { return entries_.find(key) != nullptr; }

  void add(const Allocation& allocation) {
    if (entries_.size() > 4 * alive_ + kSpareEntries) forget_the_dead();
    Entry& entry = entries_[key_of(allocation.kind, allocation.address)];
    end(entry);  // A reset frees memory without a call for each allocation.
    entry = {allocation, true};
    entry.allocation.earlier = !looking();
    ++alive_;
    if (looking()) report(entry);
    if (changes.size() > kMostChanges) looking_now = affordable = false;
  }

  bool holds(std::uint64_t key) {
    const Entry* entry = entries_.find(key);
    return entry != nullptr && entry->alive;
  }

  void adopt(const Allocation& allocation) {
    Entry& entry = entries_[key_of(allocation.kind, allocation.address)];
    if (!entry.alive) {
      entry = {allocation, true};
      entry.allocation.earlier = true;
      ++alive_;
    }
    if (!entry.reported) report(entry);
  }

  void start_again() {
    changes.clear();
    affordable = true;
    entries_.for_each([](std::uint64_t, Entry& entry) {
      entry.reported = false;
      entry.allocation.earlier = true;
    });
    report_all();
  }

  void remove(std::uint64_t key) {
    if (Entry* entry = entries_.find(key)) end(*entry);
  }

  void report_all() {
    if (changes.size() > kMostChanges) return;
    entries_.for_each([&](std::uint64_t, Entry& entry) {
      if (entry.alive && !entry.reported) report(entry);
    });
  }

  void decide() {
    const bool look = window_open && affordable && changes.size() <= kMostChanges;
    if (look && !looking()) report_all();
    looking_now = look;
  }

 private:
  /// It stays when it is freed, since the same address soon comes again.
  struct Entry {
    Allocation allocation;
    bool alive = false, reported = false;
  };

  void report(Entry& entry) {
    if (entry.allocation.start == 0) entry.allocation.start = now();
    entry.reported = true;
    changes.push_back({entry.allocation});
    changes_wait.store(true, std::memory_order_release);
  }

  void end(Entry& entry) {
    if (!std::exchange(entry.alive, false)) return;
    --alive_;
    if (!entry.reported) return;
    changes.push_back({entry.allocation, now()});
    changes_wait.store(true, std::memory_order_release);
  }

  void forget_the_dead() {
    stacks::HashTable<Entry> kept;
    entries_.for_each([&](std::uint64_t key, const Entry& entry) {
      if (entry.alive) kept[key] = entry;
    });
    entries_ = std::move(kept);
  }

  stacks::HashTable<Entry> entries_;
  std::size_t alive_ = 0;
};

template <typename Work>
auto with_ledger(Work work) {
  auto& ledger = immortal<Ledger>();
  const std::lock_guard lock(ledger.mutex);
  return work(ledger);
}

}  // namespace

std::uint64_t key_of(AllocationKind kind, std::uint64_t address) {
  return stacks::mix(stacks::mix(0, kind < AllocationKind::Pageable ? 0 : static_cast<std::uint64_t>(kind)), address);
}

void add(AllocationKind kind, std::uint64_t address, std::uint64_t bytes, stacks::StackId stack) {
  with_ledger([&](Ledger& ledger) { ledger.add({now(), address, bytes, stack, kind}); });
}

void add_block(std::uint64_t address, std::uint64_t bytes) {
  // A block at a new address may be one that lasts, as weights do.
  const bool added = !looking() && with_ledger([&](Ledger& ledger) {
    const bool familiar = ledger.has_held(key_of(AllocationKind::Block, address));
    if (familiar) ledger.add({.address = address, .bytes = bytes, .kind = AllocationKind::Block});
    return familiar;
  });
  if (!added) add(AllocationKind::Block, address, bytes, stacks::capture());
}

void adopt(const Allocation& allocation) {
  with_ledger([&](Ledger& ledger) { ledger.adopt(allocation); });
}

bool holds(AllocationKind kind, std::uint64_t address) {
  return with_ledger([&](Ledger& ledger) { return ledger.holds(key_of(kind, address)); });
}

void remove(AllocationKind kind, std::uint64_t address) {
  with_ledger([&](Ledger& ledger) { ledger.remove(key_of(kind, address)); });
}

void set_window_open(bool open) {
  with_ledger([&](Ledger& ledger) {
    ledger.window_open = open;
    ledger.decide();
  });
}

void set_affordable(bool affordable) {
  with_ledger([&](Ledger& ledger) {
    ledger.affordable = affordable;
    ledger.decide();
  });
}

void report_all() {
  with_ledger([](Ledger& ledger) { ledger.report_all(); });
}

void start_again() {
  with_ledger([](Ledger& ledger) { ledger.start_again(); });
}

bool has_changes() { return changes_wait.load(std::memory_order_acquire); }

std::vector<Change> take_changes() {
  return with_ledger([](Ledger& ledger) {
    changes_wait = false;
    return std::exchange(ledger.changes, {});
  });
}

}  // namespace whywait::injector::ledger
