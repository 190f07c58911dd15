#include "injector/sampler/proc_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <utility>

#include "injector/host/descriptors.hpp"

namespace whywait::injector::sampler {
namespace {

// Out of the way of a host that closes a low descriptor in order to open its own file under that number.
constexpr int kLowestDescriptor = 200;

}  // namespace

int ProcFile::descriptor() {
  if (if_own(descriptor_) >= 0) return descriptor_;
  descriptor_ = mark_as_own(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  if (descriptor_ < 0 || descriptor_ >= kLowestDescriptor) return descriptor_;
  if (const int higher = fcntl(descriptor_, F_DUPFD_CLOEXEC, kLowestDescriptor); higher >= 0) {
    close();
    descriptor_ = higher;
  }
  return descriptor_;
}

std::string_view ProcFile::read(std::span<char> buffer) {
  const int file = descriptor();
  const ssize_t length = file < 0 ? 0 : pread(file, buffer.data(), buffer.size(), 0);
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0))};
}

void ProcFile::close() {
  if (const int file = if_own(std::exchange(descriptor_, -1)); file >= 0) ::close(file);
}

bool is_refusal(int error) {
  return error == EACCES || error == EPERM || error == ENOENT || error == ENOSYS || error == EINVAL || error == EIO;
}

std::string thread_path(std::uint32_t tid, const char* file) {
  return "/proc/self/task/" + std::to_string(tid) + "/" + file;
}

std::string_view take_word(std::string_view& text) {
  constexpr std::string_view kBlanks = " \t\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  const std::string_view word = text.substr(0, text.find_first_of(kBlanks));
  text.remove_prefix(word.size());
  return word;
}

std::int64_t take_number(std::string_view& text) {
  const std::string_view word = take_word(text);
  const bool hexadecimal = word.starts_with("0x");
  std::int64_t number = 0;
  std::from_chars(word.data() + (hexadecimal ? 2 : 0), word.data() + word.size(), number, hexadecimal ? 16 : 10);
  return number;
}

}  // namespace whywait::injector::sampler
