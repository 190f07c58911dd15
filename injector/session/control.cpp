#include "injector/session/control.hpp"

#include <pthread.h>
#include <unistd.h>

#include <system_error>
#include <utility>

#include "injector/events/facts.hpp"
#include "injector/host/descriptors.hpp"
#include "trace/control.hpp"

namespace whywait::injector {
namespace {

int socket_to_close_in_children = -1;

}  // namespace

void ControlSocket::listen() {
  const trace::ControlAddress address(getpid());
  const int created = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (created < 0 || bind(created, address.get(), address.length) != 0 || ::listen(created, 16) != 0) {
    announce("no_control",
             "`whywait start` cannot reach this process (" + std::generic_category().message(errno) +
                 "). Use WHYWAIT_DELAY or WHYWAIT_CAPTURE_RANGE instead of WHYWAIT_PAUSED.",
             Effect::None);
    if (created >= 0) close(created);
    return;
  }
  socket_to_close_in_children = socket_ = mark_as_own(created);
  pthread_atfork(nullptr, nullptr, [] { close(if_own(std::exchange(socket_to_close_in_children, -1))); });
}

int ControlSocket::descriptor() const { return if_own(socket_); }

void ControlSocket::serve(const std::function<std::string(char)>& handle) const {
  const int client = accept4(descriptor(), nullptr, nullptr, SOCK_CLOEXEC);
  if (client < 0) return;
  if (trace::peer_of(client).uid == geteuid()) {
    const timeval patience{.tv_sec = 1};
    setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (char request = 0; recv(client, &request, 1, 0) == 1) {
      const std::string reply = handle(request);
      send(client, reply.data(), reply.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    }
  }
  close(client);
}

}  // namespace whywait::injector
