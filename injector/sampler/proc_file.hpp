#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace whywait::injector::sampler {

/// A file under /proc that is read again and again. It is opened when needed, and again if the host has closed it.
class ProcFile {
 public:
  explicit ProcFile(std::string path) : path_(std::move(path)) {}
  ~ProcFile() { close(); }
  ProcFile(const ProcFile&) = delete;
  ProcFile& operator=(const ProcFile&) = delete;

  /// -1 if it cannot be opened.
  int descriptor();
  /// As much of its text as fits. Empty on failure, which errno explains.
  std::string_view read(std::span<char> buffer);
  void close();

 private:
  std::string path_;
  int descriptor_ = -1;
};

/// Whether an errno from a ProcFile will last, unlike a want of descriptors or the host's closing one.
bool is_refusal(int error);

std::string thread_path(std::uint32_t tid, const char* file);

/// Takes the next blank-separated word off `text`.
std::string_view take_word(std::string_view& text);
/// The same as a number, hexadecimal after "0x"; 0 if it is none.
std::int64_t take_number(std::string_view& text);

}  // namespace whywait::injector::sampler
