#include "injector/imports/loader.hpp"

#include <dlfcn.h>
#include <pthread.h>

namespace whywait::imports {
namespace {

pthread_rwlock_t fork_lock = PTHREAD_RWLOCK_INITIALIZER;
pthread_once_t fork_handlers_once = PTHREAD_ONCE_INIT;

void add_fork_handlers() {
  pthread_atfork([] { pthread_rwlock_wrlock(&fork_lock); }, [] { pthread_rwlock_unlock(&fork_lock); },
                 [] { pthread_rwlock_init(&fork_lock, nullptr); });
}

}  // namespace

NoFork::NoFork() {
  pthread_once(&fork_handlers_once, add_fork_handlers);
  pthread_rwlock_rdlock(&fork_lock);
}

NoFork::~NoFork() { pthread_rwlock_unlock(&fork_lock); }

// dladdr takes the lock that dlopen holds throughout.
void wait_for_dlopen() {
  Dl_info ignored;
  dladdr(reinterpret_cast<void*>(&wait_for_dlopen), &ignored);
}

LoaderCounts loader_counts() {
  LoaderCounts counts;
  for_each_loaded([&](const dl_phdr_info& module) {
    counts = {module.dlpi_adds, module.dlpi_subs};
    return false;
  });
  return counts;
}

const Elf64_Phdr* segment_at(const dl_phdr_info& module, std::uintptr_t address) {
  for (const Elf64_Phdr& segment : segments_of(module)) {
    if (segment.p_type == PT_LOAD && address - (module.dlpi_addr + segment.p_vaddr) < segment.p_memsz) return &segment;
  }
  return nullptr;
}

}  // namespace whywait::imports
