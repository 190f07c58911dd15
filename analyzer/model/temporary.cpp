#include "analyzer/model/temporary.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <set>

namespace whywait::model {
namespace {

// What a terminal, a scheduler or a resource limit ends a command with.
constexpr int kEndingSignals[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT, SIGPIPE,
                                  SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};

// A handler cannot use a mutex. Whoever holds this has those signals blocked.
std::atomic_flag temporaries_in_use;

std::set<const char*>& temporaries() {
  static auto* const paths = new std::set<const char*>;  // A signal may come after static objects are destroyed.
  return *paths;
}

void take_temporaries() {
  while (temporaries_in_use.test_and_set(std::memory_order_acquire)) poll(nullptr, 0, 1);
}

sigset_t ending_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : kEndingSignals) sigaddset(&signals, number);
  return signals;
}

/// By system calls alone, as a handler must.
void remove_with_its_files(const char* path) {
  const int directory = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (directory < 0) return void(unlink(path));
  // Another thread or a child may still be adding files.
  for (int attempt = 0; attempt < 10 && rmdir(path) != 0; ++attempt) {
    alignas(dirent64) char entries[4096];
    lseek(directory, 0, SEEK_SET);
    for (long size = 0; (size = syscall(SYS_getdents64, directory, entries, sizeof entries - sizeof(dirent64))) > 0;) {
      for (long at = 0; at < size; at += reinterpret_cast<const dirent64*>(entries + at)->d_reclen)
        unlinkat(directory, entries + at + offsetof(dirent64, d_name), 0);
    }
  }
  close(directory);
}

void remove_temporaries_and_end(int number) {
  take_temporaries();
  for (const char* path : temporaries()) remove_with_its_files(path);
  std::signal(number, SIG_DFL);
  std::raise(number);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  _exit(128 + number);  // A container's first process does not die of a signal.
}

void catch_ending_signals() {
  struct sigaction ours {};
  ours.sa_handler = remove_temporaries_and_end;
  ours.sa_mask = ending_signals();
  for (const int number : kEndingSignals) {
    struct sigaction current {};
    if (sigaction(number, nullptr, &current) == 0 && current.sa_handler == SIG_DFL) sigaction(number, &ours, nullptr);
  }
}

class TemporariesLock {
 public:
  TemporariesLock() {
    const sigset_t signals = ending_signals();
    pthread_sigmask(SIG_BLOCK, &signals, &mask_before_);
    take_temporaries();
  }
  TemporariesLock(const TemporariesLock&) = delete;
  ~TemporariesLock() {
    temporaries_in_use.clear(std::memory_order_release);
    pthread_sigmask(SIG_SETMASK, &mask_before_, nullptr);
  }

 private:
  sigset_t mask_before_{};
};

}  // namespace

Temporary::Temporary(const std::function<std::string()>& make) {
  const TemporariesLock lock;
  catch_ending_signals();
  path_ = make();
  temporaries().insert(path_.c_str());
}

Temporary::Temporary(std::string path) : Temporary([&] { return std::move(path); }) {}

Temporary Temporary::directory(const std::string& prefix) {
  return Temporary([&] {
    std::string path = std::filesystem::temp_directory_path() / (prefix + "XXXXXX");
    if (mkdtemp(path.data()) == nullptr)
      throw std::filesystem::filesystem_error("cannot create a directory", path, {errno, std::generic_category()});
    return path;
  });
}

Temporary::~Temporary() {
  const TemporariesLock lock;
  remove_with_its_files(path_.c_str());
  temporaries().erase(path_.c_str());
}

void Temporary::uninterrupted(const std::function<void()>& work) {
  const TemporariesLock lock;
  work();
}

}  // namespace whywait::model
