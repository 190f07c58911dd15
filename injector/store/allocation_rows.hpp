#pragma once

#include <unordered_set>

#include "injector/memory/earlier.hpp"
#include "injector/memory/ledger.hpp"
#include "injector/store/address_filter.hpp"
#include "injector/store/catalog.hpp"

namespace whywait::injector {

/// Turns the ledger's changes into rows, and knows from them which values are addresses.
class AllocationRows {
 public:
  AllocationRows(Database& database, Catalog& catalog) : database_(database), catalog_(catalog) {}

  /// Nearly free if nothing has changed.
  void catch_up();
  /// Whether the driver has memory there, or had a moment ago.
  bool is_allocated(std::uint64_t value) {
    return filter.is_allocated(value) || (asks_driver_ && was_allocated_earlier(value));
  }
  /// Adds the host's allocation that holds a copy's pageable side, if that is known.
  void note_pageable(std::uint64_t address, std::uint64_t bytes, std::int64_t time);
  /// Also writes those that are still alive, whose ends are filled in later.
  void flush();

  std::int64_t rows() const { return last_id_; }

  AddressFilter filter;

 private:
  struct Open {
    ledger::Allocation allocation;
    std::int64_t id = 0;
    bool written = false;
  };

  bool was_allocated_earlier(std::uint64_t value);
  void open(const ledger::Allocation& allocation);
  void close(std::uint64_t key, std::int64_t end);
  void write(const Open& open, std::int64_t end);

  Database& database_;
  Catalog& catalog_;
  Table table_{database_, "allocations", 8};
  std::unordered_map<std::uint64_t, Open> open_;
  std::unordered_map<std::uint64_t, std::int64_t> pageable_starts_;  // By address.
  const bool asks_driver_ = earlier::are_expected();
  std::unordered_set<std::uint64_t> unknown_to_driver_;
  std::int64_t last_id_ = 0, last_flushed_ = 0;
};

}  // namespace whywait::injector
