#pragma once

#include <sys/socket.h>
#include <sys/un.h>

/// How `whywait start` and `stop` talk to a paused process: over an abstract Unix socket of packets, one request byte
/// and one reply. The reply is kAccepted and the trace's path, or kRefused and the reason.
namespace whywait::trace {

inline constexpr char kStartRequest = '+';
inline constexpr char kStopRequest = '-';
inline constexpr char kAccepted = 'y';
inline constexpr char kRefused = 'n';

struct ControlAddress {
  explicit ControlAddress(pid_t pid);
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }

  sockaddr_un address{};
  socklen_t length = 0;
};

/// Who is at the other end of a connection, as the kernel vouches for it. The pid is 0 if it cannot tell.
ucred peer_of(int connection);

}  // namespace whywait::trace
