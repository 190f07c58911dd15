#include "analyzer/cli/launcher.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "analyzer/cli/group_witness.hpp"
#include "analyzer/model/error.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::cli {
namespace {

bool is_meant_for(pid_t child, const siginfo_t& signal) {
  // What a terminal sends reaches the child by itself, except for the hangup that only a session's leader gets.
  if (signal.si_code == SI_KERNEL) return signal.si_signo == SIGHUP && getsid(0) == getpid();
  return signal.si_pid != child && signal.si_pid != getpid();
}

/// Holds back the signals that are meant for the child, and the news of its end, for as long as it lives.
class HeldSignals {
 public:
  HeldSignals() {
    sigfillset(&held_);
    for (const int number : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT}) sigdelset(&held_, number);  // For job control.
    sigprocmask(SIG_BLOCK, &held_, &mask_before_);
    child_handler_before_ = std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, there would be no status to read.
  }
  ~HeldSignals() {
    const timespec at_once{};
    while (sigtimedwait(&held_, nullptr, &at_once) > 0) {
    }
    restore();
  }

  void restore() const {
    std::signal(SIGCHLD, child_handler_before_);
    sigprocmask(SIG_SETMASK, &mask_before_, nullptr);
  }

  int pass_on_until_end(pid_t child) const {
    const GroupWitness witness;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) != child) {
      siginfo_t signal{};
      if (sigwaitinfo(&held_, &signal) <= 0 || signal.si_signo == SIGCHLD) continue;
      // A second copy could turn a graceful shutdown into a forced one.
      if (witness.also_received(signal.si_signo) && getpgid(child) == getpgrp()) continue;
      if (is_meant_for(child, signal)) kill(child, signal.si_signo);
    }
    return status;
  }

 private:
  sigset_t held_{};
  sigset_t mask_before_{};
  void (*child_handler_before_)(int);
};

[[noreturn]] void become(const std::vector<std::string>& command, const std::map<std::string, std::string>& variables,
                         int error_pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // The one signal that cannot be passed on.
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> words(command.size() + 1);
  for (std::size_t at = 0; at < command.size(); ++at) words[at] = const_cast<char*>(command[at].c_str());
  execvp(words[0], words.data());
  const int error = errno;
  _exit(write(error_pipe, &error, sizeof error) < 0 ? 126 : 127);
}

}  // namespace

int run_to_end(const std::vector<std::string>& command, const std::map<std::string, std::string>& variables,
               const std::function<void(int)>& started) {
  const auto refuse = [&](int error) {
    throw model::InputError(format("cannot run {}: {}", command[0], std::strerror(error)));
  };
  const HeldSignals signals;
  int errors[2];
  if (pipe2(errors, O_CLOEXEC) != 0) refuse(errno);
  const pid_t child = fork();
  if (child < 0) refuse(errno);
  if (child == 0) {
    signals.restore();
    become(command, variables, errors[1]);
  }
  close(errors[1]);
  int error = 0;
  if (read(errors[0], &error, sizeof error) <= 0) started(child);
  close(errors[0]);
  const int status = signals.pass_on_until_end(child);
  if (error != 0) refuse(error);
  return status;
}

int end_like(int wait_status) {
  if (WIFEXITED(wait_status)) return WEXITSTATUS(wait_status);
  const int number = WTERMSIG(wait_status);
  prctl(PR_SET_DUMPABLE, 0);  // A core of this process could replace the program's.
  std::signal(number, SIG_DFL);
  std::raise(number);
  return 128 + number;
}

}  // namespace whywait::cli
