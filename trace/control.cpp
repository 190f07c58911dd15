#include "trace/control.hpp"

#include <sys/stat.h>

#include <cstddef>
#include <cstdio>

namespace whywait::trace {

ControlAddress::ControlAddress(pid_t pid) {
  // Containers on the host's network share abstract names but not process ids.
  struct stat pid_namespace {};
  stat("/proc/self/ns/pid", &pid_namespace);
  address.sun_family = AF_UNIX;
  const int letters = std::snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "whywait-%lu-%d",
                                    static_cast<unsigned long>(pid_namespace.st_ino), pid);
  length = offsetof(sockaddr_un, sun_path) + 1 + letters;
}

ucred peer_of(int connection) {
  ucred peer{.pid = 0, .uid = static_cast<uid_t>(-1), .gid = static_cast<gid_t>(-1)};
  socklen_t size = sizeof peer;
  getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer;
}

}  // namespace whywait::trace
