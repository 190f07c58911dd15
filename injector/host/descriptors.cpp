#include "injector/host/descriptors.hpp"

#include <fcntl.h>

#include <atomic>

namespace whywait::injector {
namespace {

// The mark is the signal for O_ASYNC, which is never turned on. Unlike an inode number, it tells two eventfds apart
// and costs a network file system nothing.
constexpr int kMark = 61;

std::atomic<bool> marks_hold{true};  // Some sandboxes lack F_SETSIG.

}  // namespace

int mark_as_own(int descriptor) {
  if (descriptor >= 0 && fcntl(descriptor, F_SETSIG, kMark) != 0) marks_hold = false;
  return descriptor;
}

int if_own(int descriptor) {
  return descriptor >= 0 && (!marks_hold || fcntl(descriptor, F_GETSIG) == kMark) ? descriptor : -1;
}

}  // namespace whywait::injector
