#pragma once

#include <functional>
#include <set>
#include <string>

#include "analyzer/import/descriptor.hpp"

namespace whywait::import::nsys {

/// The user's directory of exports. Any number of threads and commands may share it: an export appears by a rename, and
/// never changes. Locks only save work, so a file system without them does no harm.
class ExportCache {
 public:
  /// Throws model::InputError if the user has no place for one.
  ExportCache();

  /// The name for the export of a report as it is now. Any change to the file, or another in its place, changes it.
  static std::string name_for(const std::string& report);

  const std::string& directory() const { return directory_; }
  std::string path(const std::string& name) const { return directory_ + "/" + name; }

  /// Counts as a use, and keeps `trim` off the export while it is open. Closed if there is no sound export.
  Descriptor hold(const std::string& name) const;

  enum class IfBusy : bool { Leave, Wait };
  /// Has `write` make the export at a path that it is given, unless another command makes it first. Throws
  /// model::InputError if the cache cannot be written.
  void add(const std::string& name, IfBusy if_busy, const std::function<void(const std::string&)>& write) const;

  /// Deletes exports of earlier versions of `added`'s report, what killed commands left, and then the least recently
  /// used exports until the rest fit the limit.
  void trim(const std::string& added, const std::set<std::string>& spared) const;

 private:
  void make_private_directory() const;
  [[noreturn]] void refuse(const std::string& reason) const;

  std::string directory_;
};

}  // namespace whywait::import::nsys
