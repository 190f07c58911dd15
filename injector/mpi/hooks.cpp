#include <dlfcn.h>
#include <pthread.h>

#include <set>

#include "injector/imports/loader.hpp"
#include "injector/imports/slots.hpp"
#include "injector/mpi/messages.hpp"
#include "injector/mpi/wrappers.hpp"

namespace whywait::mpi {
namespace {

std::atomic<bool> hooking{false};
std::uint64_t modules_looked_at = 0;  // The loader's count of additions; guarded by `hooking`.

std::uintptr_t address_in_scope(void* scope, const std::string& name) {
  void* address = dlsym(scope, name.c_str());
  if (address == nullptr) dlerror();  // The host must not find an error of ours.
  return reinterpret_cast<std::uintptr_t>(address);
}

/// libmpi, libmpich, libmpi_cray and the renamed copies inside Python wheels.
std::vector<std::string> libraries_named_like_mpi() {
  std::vector<std::string> paths;
  imports::for_each_loaded([&](const dl_phdr_info& module) {
    if (imports::file_name(module).starts_with("libmpi")) paths.emplace_back(module.dlpi_name);
    return true;
  });
  return paths;
}

/// Gives each wrapper the function that the loader would bind, which may be another tool's wrapper. Returns the number
/// of MPI implementations. They stay loaded from now on, so that the targets stay valid.
std::size_t find_targets(const std::vector<std::string>& paths) {
  std::set<std::uintptr_t> implementations;
  for (const std::string& path : paths) {
    // This also waits for any dlopen in progress, whose modules are listed before they are relocated.
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) {
      dlerror();
      continue;
    }
    const std::uintptr_t init = address_in_scope(library, "PMPI_Init");
    if (init == 0 || !implementations.insert(init).second) continue;
    const auto bound = [&](const std::string& name) {
      const std::uintptr_t own = address_in_scope(library, name);
      const std::uintptr_t global = own != 0 ? address_in_scope(RTLD_DEFAULT, name) : 0;
      return global != 0 ? global : own;
    };
    if (target_of(0) == 0) {
      if (const auto known = Library::find(bound)) follow_messages_with(*known);
    }
    for (std::size_t symbol = 0; symbol < kSymbols; ++symbol) {
      if (target_of(symbol) == 0) target_of(symbol) = bound(symbol_name(symbol));
    }
  }
  return implementations.size();
}

void hook_module(const dl_phdr_info& module, const dl_phdr_info& executable, bool one_implementation) {
  for (const imports::Import& import : imports::imports_of(module)) {
    const std::optional<std::size_t> symbol = symbol_named(import.name);
    const std::uintptr_t target = symbol ? target_of(*symbol).load() : 0;
    // A target in the executable may be its stub for this very slot, and the wrapper would call itself.
    if (target == 0 || imports::segment_at(executable, target) != nullptr) continue;
    const std::uintptr_t present = __atomic_load_n(import.slot, __ATOMIC_RELAXED);
    // Until its first call, a lazy slot leads back into its own module.
    const bool unbound = imports::segment_at(module, present) != nullptr;
    if (present == target || (unbound && one_implementation))
      imports::redirect(module, import.slot, wrapper_of(*symbol));
  }
}

void hook_all_modules() {
  const std::uint64_t added = imports::loader_counts().added;
  if (added == modules_looked_at) return;
  const std::size_t implementations = find_targets(libraries_named_like_mpi());
  if (implementations == 0) {
    modules_looked_at = added;
    return;
  }
  std::optional<dl_phdr_info> executable;
  imports::for_each_loaded([&](const dl_phdr_info& module) {
    if (module.dlpi_adds != added) return false;  // Another dlopen has begun; the next look will do.
    modules_looked_at = added;
    if (!executable) executable = module;
    hook_module(module, *executable, implementations == 1);
    return true;
  });
}

}  // namespace

void start(Clock now) noexcept {
  if (timing_calls()) return;
  try {
    time_calls_with(now);
  } catch (const std::bad_alloc&) {
    return;
  }
  pthread_atfork(nullptr, nullptr, [] { time_calls_with(nullptr); });
  hook_new_modules();
}

void hook_new_modules() noexcept {
  if (!timing_calls() || hooking.exchange(true)) return;
  try {
    hook_all_modules();
  } catch (const std::bad_alloc&) {
    modules_looked_at = 0;
  }
  hooking = false;
}

}  // namespace whywait::mpi
