#pragma once

#include <functional>
#include <string>

namespace whywait::model {

/// A file, or a directory of files, that is removed with this object, and also if a signal ends the process first.
/// A signal that the process ignores or handles is left alone.
class Temporary {
 public:
  /// The file need not exist yet.
  explicit Temporary(std::string path);
  /// A new directory in TMPDIR. Throws std::filesystem::filesystem_error.
  static Temporary directory(const std::string& prefix);
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;
  ~Temporary();

  const std::string& path() const { return path_; }

  /// Such a signal takes effect only once `work` is done. It must not make or drop a Temporary.
  static void uninterrupted(const std::function<void()>& work);

 private:
  explicit Temporary(const std::function<std::string()>& make);

  std::string path_;
};

}  // namespace whywait::model
