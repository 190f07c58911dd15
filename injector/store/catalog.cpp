#include "injector/store/catalog.hpp"

#include "injector/host/clock.hpp"
#include "trace/processes.hpp"

namespace whywait::injector {
namespace {

constexpr std::size_t kMostStringBytes = 8 << 20;
constexpr std::size_t kMostLaunches = 50'000;

/// Empty for a thread that only inherited the program's name.
std::string system_thread_name(std::uint32_t tid) {
  std::string name = trace::read_small_file("/proc/self/task/" + std::to_string(tid) + "/comm");
  if (name.empty() || name == trace::read_small_file("/proc/self/comm")) return {};
  name.pop_back();
  return name;
}

}  // namespace

std::int64_t Catalog::cupti_time(std::uint64_t stamp) const {
  // The offset is measured anew only for a record that is not on the clock by which CUPTI tells the time.
  const bool since_boot = stamp < static_cast<std::uint64_t>(origin_) / 2;
  const std::int64_t boot = boot_time.load(std::memory_order_relaxed);
  const std::uint64_t offset =
      since_boot == (boot != 0) ? boot : now() - read_clock(since_boot ? CLOCK_MONOTONIC_RAW : CLOCK_REALTIME);
  return static_cast<std::int64_t>(stamp + offset - origin_);
}

std::int64_t Catalog::correlation(std::uint32_t narrow) {
  if (highest_correlation_ < 0) highest_correlation_ = narrow;
  const std::int64_t wide =
      highest_correlation_ + static_cast<std::int32_t>(narrow - static_cast<std::uint32_t>(highest_correlation_));
  highest_correlation_ = std::max(highest_correlation_, wide);
  return wide;
}

std::int64_t Catalog::string(std::string_view text) {
  if (string_bytes_ > kMostStringBytes) {
    strings_.clear();
    string_bytes_ = 0;
  }
  const auto [entry, is_new] = strings_.try_emplace(std::string(text), last_string_ + 1);
  if (is_new) {
    string_bytes_ += text.size() + sizeof *entry * 2;
    database_.run("INSERT INTO strings VALUES (?, ?)", ++last_string_, text);
  }
  return entry->second;
}

std::int64_t Catalog::stack(std::uint32_t id) {
  if (id == 0) return kNull;
  if (id >= is_stack_named_.size()) is_stack_named_.resize(std::size_t{2} * id);
  if (!is_stack_named_[id]) named_stacks_.push_back(id);
  is_stack_named_[id] = true;
  return id;
}

std::int64_t Catalog::thread(std::uint32_t tid) {
  const auto [entry, is_new] = threads_.try_emplace(tid, threads_.size() + 1);
  if (is_new)
    database_.run("INSERT INTO threads VALUES (?, ?, nullif(?, ''))", entry->second, tid, system_thread_name(tid));
  return entry->second;
}

void Catalog::name_thread(std::uint32_t tid, const std::string& name) {
  database_.run("UPDATE threads SET name = ? WHERE id = ?", name, thread(tid));
}

std::int64_t Catalog::stream(std::uint32_t context, std::uint32_t number) {
  const auto [entry, is_new] = streams_.try_emplace(std::uint64_t{context} << 32 | number, streams_.size() + 1);
  if (is_new) {
    const auto device = context_devices_.find(context);
    database_.run("INSERT INTO streams (id, context, device, number, kind) VALUES (?, ?, ?, ?, 0)", entry->second,
                  context, device == context_devices_.end() ? kNull : device->second, number);
  }
  return entry->second;
}

void Catalog::describe_context(std::uint32_t context, std::uint32_t device) {
  if (!context_devices_.try_emplace(context, device).second) return;
  database_.run("INSERT INTO contexts (id, device) VALUES (?, ?)", context, device);
  database_.run("UPDATE streams SET device = ? WHERE context = ?", device, context);
}

std::int64_t Catalog::api(const char* name, int library) {
  std::int64_t& id = api_addresses_[name];
  if (id != 0) return id;
  const auto [entry, is_new] = apis_.try_emplace(name, apis_.size() + 1);
  if (is_new) database_.run("INSERT INTO apis VALUES (?, ?, ?)", entry->second, name, library);
  return id = entry->second;
}

std::size_t Catalog::HashLaunch::operator()(const LaunchKey& key) const {
  auto hash = reinterpret_cast<std::size_t>(key.name);
  for (const std::uint32_t value : key.geometry) hash = hash * 0x9e3779b1 + value;
  return hash;
}

std::int64_t Catalog::launch(const char* name, const Geometry& geometry) {
  if (launches_.size() > kMostLaunches) launches_.clear();
  const auto [entry, is_new] = launches_.try_emplace({name, geometry}, last_launch_ + 1);
  if (is_new) {
    std::int64_t row[2 + std::tuple_size_v<Geometry>] = {++last_launch_, string(name == nullptr ? "" : name)};
    std::copy(geometry.begin(), geometry.end(), row + 2);
    database_.run_with_all("INSERT INTO launches VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?)", row, std::size(row));
  }
  return entry->second;
}

}  // namespace whywait::injector
