#include "analyzer/cli/group_witness.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "trace/processes.hpp"

namespace whywait::cli {
namespace {

[[noreturn]] void bear_witness(int socket) {
  // Otherwise `pkill whywait` would look like a signal to the group, and never reach the program.
  prctl(PR_SET_NAME, "signal-witness");
  std::memset(program_invocation_name, 0, trace::read_small_file("/proc/self/cmdline").size());
  for (int number = 0; recv(socket, &number, sizeof number, 0) == sizeof number;) {
    sigset_t asked;
    sigemptyset(&asked);
    sigaddset(&asked, number);
    const timespec patience{.tv_nsec = 50'000'000};  // A scheduler signals a job's processes one by one.
    const int received = sigtimedwait(&asked, nullptr, &patience);
    send(socket, &received, sizeof received, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

GroupWitness::GroupWitness() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return;
  pid_ = fork();
  close(ends[pid_ == 0 ? 0 : 1]);
  if (pid_ == 0) bear_witness(ends[1]);
  socket_ = ends[0];
  const timeval patience{.tv_sec = 2};
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
}

GroupWitness::~GroupWitness() {
  close(socket_);
  if (pid_ > 0 && kill(pid_, SIGKILL) == 0) waitpid(pid_, nullptr, 0);
}

bool GroupWitness::also_received(int signal) const {
  int received = 0;
  while (recv(socket_, &received, sizeof received, MSG_DONTWAIT) > 0) {  // Answers that came too late.
  }
  return send(socket_, &signal, sizeof signal, MSG_NOSIGNAL) > 0 && recv(socket_, &received, sizeof received, 0) > 0 &&
         received == signal;
}

}  // namespace whywait::cli
