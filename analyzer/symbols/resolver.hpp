#pragma once

#include <map>
#include <mutex>

#include "analyzer/model/process.hpp"
#include "analyzer/symbols/binary.hpp"

namespace whywait::symbols {

/// A return address in one of a trace's modules.
struct Address {
  model::Index module = 0;
  std::uint64_t offset = 0;

  bool operator<(const Address& other) const {
    return std::pair(module, offset) < std::pair(other.module, other.offset);
  }
};

/// Resolves one process's addresses against the very binaries that it ran. Binaries are read once for all the ranks of
/// a job, and libdw is not thread-safe, so a second Resolver waits for the first to be destroyed.
class Resolver {
 public:
  /// Reads only the process's identity, origin and modules.
  explicit Resolver(const model::Process& process);

  /// Innermost inlined function first. Empty if nothing is known.
  const std::vector<Location>& locate(Address address);

  /// The frames that tail calls removed from between two adjacent ones, innermost first.
  const std::vector<Address>& tail_calls(Address inner, Address outer);

  /// A sentence on why the module's binary was sought and not used; otherwise empty.
  const std::string& problem(model::Index module) const { return modules_[module].problem; }

 private:
  struct Sought {
    bool tried = false;
    bool has_user_code = false;
    Binary* binary = nullptr;
    std::string problem;
  };

  const Sought& seek(model::Index module);
  bool unchanged_since_recording(const std::string& path) const;

  std::unique_lock<std::mutex> lock_;
  const model::Process& process_;
  std::vector<Sought> modules_;
  std::map<Address, std::vector<Location>> locations_;
  std::map<std::pair<Address, Address>, std::vector<Address>> tail_calls_;
  std::vector<std::unique_ptr<Binary>> without_build_id_;
};

}  // namespace whywait::symbols
