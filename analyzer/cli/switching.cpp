#include "analyzer/cli/switching.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <map>

#include "analyzer/cli/commands.hpp"
#include "analyzer/cli/terminal.hpp"
#include "analyzer/model/error.hpp"
#include "analyzer/model/text.hpp"
#include "trace/control.hpp"
#include "trace/processes.hpp"

namespace whywait::cli {
namespace {

std::vector<pid_t> family_of(pid_t root) {
  std::multimap<pid_t, pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const pid_t pid = std::atoi(entry.path().filename().c_str());
    if (const auto status = trace::process_status(pid)) children.emplace(status->parent, pid);
  }
  std::vector<pid_t> family = {root};
  for (std::size_t at = 0; at < family.size(); ++at) {
    while (auto child = children.extract(family[at])) family.push_back(child.mapped());
  }
  return family;
}

/// The connection on which the reply will come, or -1 if `pid` is not armed.
int send_request(pid_t pid, char request) {
  const trace::ControlAddress address(pid);
  const int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  const timeval patience{.tv_sec = 20};
  setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  if (connect(connection, address.get(), address.length) == 0) {
    // Anyone can take an abstract name.
    const ucred peer = trace::peer_of(connection);
    if (peer.pid == pid && peer.uid == geteuid() && send(connection, &request, 1, MSG_NOSIGNAL) == 1) return connection;
  }
  close(connection);
  return -1;
}

std::string read_reply(int connection) {
  std::string reply(8192, '\0');
  reply.resize(std::max<ssize_t>(recv(connection, reply.data(), reply.size(), 0), 0));
  close(connection);
  return reply.empty() ? trace::kRefused + std::string("it did not answer; it may be suspended or ending") : reply;
}

[[noreturn]] void explain_unarmed(pid_t pid) {
  struct stat process {};
  if (stat(format("/proc/{}", pid).c_str(), &process) == 0 && process.st_uid != geteuid()) {
    throw model::InputError(
        format("process {} belongs to another user, and only that user can control its recording", pid));
  }
  throw model::InputError(format(
      "neither process {} nor a descendant is armed. Start it with `whywait run --paused` or WHYWAIT_PAUSED=1, and "
      "wait until it has started CUDA",
      pid));
}

}  // namespace

int switch_recording(int pid, Switch direction) {
  if (!trace::process_status(pid)) throw model::InputError(format("there is no process {}", pid));
  // All are asked before any is waited for, so that their windows coincide.
  std::map<pid_t, int> connections;
  for (const pid_t member : family_of(pid)) {
    const int connection =
        send_request(member, direction == Switch::Start ? trace::kStartRequest : trace::kStopRequest);
    if (connection >= 0) connections[member] = connection;
  }
  if (connections.empty()) explain_unarmed(pid);

  int exit_code = kDone;
  for (const auto& [member, connection] : connections) {
    const std::string reply = read_reply(connection);
    const std::string detail = printable(reply.substr(1));
    if (reply[0] == trace::kAccepted) {
      std::printf("%d: %s %s\n", member, direction == Switch::Start ? "recording into" : "paused; its trace is",
                  detail.c_str());
    } else {
      tell(format("process {}: {}", member, detail));
      exit_code = kBadInput;
    }
  }
  return exit_code;
}

}  // namespace whywait::cli
