#pragma once

#include <array>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "injector/store/database.hpp"

namespace whywait::injector {

/// Gives each string, stream, thread, API and launch configuration one row, and puts times and correlations into the
/// trace's terms. A full cache of strings or launches is emptied, and a value met again then gets a second row.
class Catalog {
 public:
  /// In the order of the launches table, after the name.
  using Geometry = std::array<std::uint32_t, 11>;

  Catalog(Database& database, std::int64_t origin) : database_(database), origin_(origin) {}

  std::int64_t time(std::int64_t moment) const { return moment - origin_; }
  std::int64_t cupti_time(std::uint64_t stamp) const;
  /// The 64-bit value nearest to the highest seen so far.
  std::int64_t correlation(std::uint32_t narrow);

  std::int64_t string(std::string_view text);
  /// Null for none.
  std::int64_t stack(std::uint32_t id);
  /// Those that stack() was given for the first time since this was last asked.
  std::vector<std::uint32_t> take_named_stacks() { return std::exchange(named_stacks_, {}); }
  std::int64_t thread(std::uint32_t tid);
  void name_thread(std::uint32_t tid, const std::string& name);
  std::int64_t stream(std::uint32_t context, std::uint32_t number);
  void describe_context(std::uint32_t context, std::uint32_t device);
  /// `name` must live forever.
  std::int64_t api(const char* name, int library);
  /// CUPTI keeps a kernel's name at one address.
  std::int64_t launch(const char* name, const Geometry& geometry);

 private:
  struct LaunchKey {
    const char* name;
    Geometry geometry;
    bool operator==(const LaunchKey&) const = default;
  };
  struct HashLaunch {
    std::size_t operator()(const LaunchKey& key) const;
  };

  Database& database_;
  const std::int64_t origin_;
  std::int64_t highest_correlation_ = -1;
  std::unordered_map<std::string, std::int64_t> strings_;
  std::size_t string_bytes_ = 0;
  std::unordered_map<LaunchKey, std::int64_t, HashLaunch> launches_;
  std::unordered_map<std::uint32_t, std::int64_t> threads_;
  std::unordered_map<std::uint64_t, std::int64_t> streams_;
  std::unordered_map<const char*, std::int64_t> api_addresses_;
  std::map<std::string, std::int64_t> apis_;
  std::map<std::uint32_t, std::int64_t> context_devices_;
  std::vector<bool> is_stack_named_;
  std::vector<std::uint32_t> named_stacks_;
  std::int64_t last_string_ = 0;
  std::int64_t last_launch_ = 0;
};

}  // namespace whywait::injector
