#include "injector/sampler/memory_reader.hpp"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "injector/host/descriptors.hpp"

namespace whywait::injector::sampler {
namespace {

std::atomic<int> memory_descriptor{-1};

/// A child that gives up its privileges must not keep a way into its parent's memory.
void close_in_children(int descriptor) {
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { close(if_own(memory_descriptor.exchange(-1))); });
  memory_descriptor = descriptor;
}

}  // namespace

// The file comes first: a seccomp filter may kill for process_vm_readv, and may be installed at any time.
MemoryReader::Access MemoryReader::prepare() {
  const auto works = [&] { return read<char>(reinterpret_cast<Address>(this)).has_value(); };
  if (!is_file_refused_) {
    descriptor_ = file_.descriptor();
    close_in_children(descriptor_);
    if (descriptor_ >= 0 && works()) return Access::Ready;
    if (!is_refusal(errno)) return Access::NotNow;
    is_file_refused_ = true;
  }
  return works() ? Access::Ready : Access::Refused;
}

bool MemoryReader::read(Address from, void* to, std::size_t bytes) const {
  const auto wanted = static_cast<ssize_t>(bytes);
  if (!is_file_refused_) return pread(descriptor_, to, bytes, static_cast<off_t>(from)) == wanted;
  if (prctl(PR_GET_SECCOMP) != 0) return false;
  const iovec local{to, bytes};
  const iovec remote{reinterpret_cast<void*>(from), bytes};
  return syscall(SYS_process_vm_readv, getpid(), &local, 1, &remote, 1, 0) == wanted;
}

}  // namespace whywait::injector::sampler
