#include "injector/memory/heap.hpp"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>

#include "injector/host/clock.hpp"
#include "injector/host/guest.hpp"
#include "injector/imports/imports.hpp"
#include "injector/imports/slots.hpp"
#include "injector/memory/plain_host.hpp"
#include "injector/stacks/hash_table.hpp"
#include "trace/executable.hpp"

namespace whywait::injector::heap {
namespace {

constexpr std::size_t kRemembered = 2048;
constexpr int kMostEarlyStacks = 4096;  // Each takes microseconds.

/// The latest allocation at each address, as far as there is room. Nobody ever waits for a slot.
struct Slots {
  struct Details {
    std::atomic<bool> busy{false};
    stacks::StackId stack = stacks::kNoStack;
    stacks::EarlyStack early;
  };
  std::atomic<std::uint64_t> addresses[kRemembered], ends[kRemembered];
  std::atomic<std::int64_t> times[kRemembered];
  Details details[kRemembered];
  std::atomic<int> early_stacks{0};
};
constinit Slots slots{};
std::atomic<bool> cuda_started{false};

__attribute__((noinline)) void* note(void* memory, std::size_t bytes) {
  if (bytes < kLeastBytes || memory == nullptr || memory == MAP_FAILED || is_forked_copy()) return memory;
  const auto address = reinterpret_cast<std::uintptr_t>(memory);
  const std::size_t slot = stacks::mix(0, address) % kRemembered;
  Slots::Details& details = slots.details[slot];
  if (details.busy.exchange(true)) return memory;
  slots.addresses[slot] = address;
  slots.ends[slot] = address + bytes;
  slots.times[slot] = now();
  details.stack = stacks::capture();
  details.early = {};
  if (!cuda_started && slots.early_stacks < kMostEarlyStacks) {
    ++slots.early_stacks;
    shielded([&] { details.early = stacks::capture_early(); });
  }
  details.busy = false;
  return memory;
}

/// The C library's own, since the executable may define the same names, or stand in for them.
struct {
  decltype(&::malloc) malloc;
  decltype(&::calloc) calloc;
  decltype(&::realloc) realloc;
  decltype(&::memalign) memalign, aligned_alloc;
  decltype(&::posix_memalign) posix_memalign;
  decltype(&::mmap) mmap;
  int (*mprotect)(void*, std::size_t, int);
} libc{};

/// CPython's, which newer versions of NumPy take their arrays from.
struct {
  decltype(&::malloc) malloc;
  decltype(&::calloc) calloc;
} python{};

void* on_python_malloc(std::size_t bytes) { return note(python.malloc(bytes), bytes); }

void* on_python_calloc(std::size_t count, std::size_t size) { return note(python.calloc(count, size), count * size); }

void* on_malloc(std::size_t bytes) {
  return bytes < kLeastBytes ? libc.malloc(bytes) : note(libc.malloc(bytes), bytes);
}

void* on_calloc(std::size_t count, std::size_t size) { return note(libc.calloc(count, size), count * size); }

void* on_realloc(void* old, std::size_t bytes) { return note(libc.realloc(old, bytes), bytes); }

void* on_memalign(std::size_t alignment, std::size_t bytes) { return note(libc.memalign(alignment, bytes), bytes); }

void* on_aligned_alloc(std::size_t alignment, std::size_t bytes) {
  return note(libc.aligned_alloc(alignment, bytes), bytes);
}

int on_posix_memalign(void** memory, std::size_t alignment, std::size_t bytes) {
  const int error = libc.posix_memalign(memory, alignment, bytes);
  if (error == 0) note(*memory, bytes);
  return error;
}

void* on_mmap(void* wanted, std::size_t bytes, int protection, int flags, int file, off_t offset) {
  return note(libc.mmap(wanted, bytes, protection, flags, file, offset), protection == PROT_NONE ? 0 : bytes);
}

int on_mprotect(void* address, std::size_t bytes, int protection) {
  if ((protection & PROT_READ) == 0) distrust_pinned(reinterpret_cast<std::uintptr_t>(address), bytes);
  return libc.mprotect(address, bytes, protection);
}

/// An interpreter calls malloc too often to put anything in its way, and only arrays are uploaded.
bool makes_buffers(const dl_phdr_info& module, bool in_python) {
  const std::string_view name = imports::file_name(module);
  if (in_python) return name == "libc10.so" || name.starts_with("_multiarray_umath");
  return !name.starts_with("libc.so") && !name.starts_with("ld-") && !name.starts_with("libcu") &&
         !name.starts_with("libnv");
}

/// An executable that is not position-independent, and takes a function's address, has a stub that stands for the
/// function wherever another module takes its address too. Returns 0 unless it leads to one of the two.
std::uintptr_t stub_of(const char* symbol, void* function, void* replacement) {
  const auto stub = reinterpret_cast<std::uintptr_t>(dlsym(RTLD_DEFAULT, symbol));
  bool leads = false;
  imports::for_each_loaded([&](const dl_phdr_info& executable) {
    if (imports::segment_at(executable, stub) == nullptr) return false;
    for (const imports::Import& import : imports::imports_of(executable)) {
      const auto* target = reinterpret_cast<void*>(__atomic_load_n(import.slot, __ATOMIC_RELAXED));
      leads |= import.name == symbol && (target == function || target == replacement);
    }
    return false;
  });
  return leads ? stub : 0;
}

/// Whether the process's `symbol` is `function`, and not another library's.
bool is_served_by(const char* symbol, void* function, void* replacement) {
  const auto served = reinterpret_cast<std::uintptr_t>(dlsym(RTLD_DEFAULT, symbol));
  return served == reinterpret_cast<std::uintptr_t>(function) || served == stub_of(symbol, function, replacement);
}

/// A slot that leads to another allocator is left alone. So is one that is not yet bound, unless its module came with
/// the program, and so will bind it as this library has.
std::vector<imports::Redirect> list_redirects(bool at_start) {
  void* const library = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
  const bool in_python = dlsym(RTLD_DEFAULT, "Py_Initialize") != nullptr;
  std::vector<imports::Redirect> redirects;
  const auto add = [&]<typename Function>(const char* symbol, Function& original, void* replacement) {
    const bool is_pythons = std::string_view(symbol).starts_with("Py");
    void* const function = library == nullptr ? nullptr : dlsym(is_pythons ? RTLD_DEFAULT : library, symbol);
    if (function == nullptr) return;
    if (original == nullptr) original = reinterpret_cast<Function>(function);
    const bool will_bind = at_start && dlsym(RTLD_DEFAULT, symbol) == function;
    const std::uintptr_t stub = stub_of(symbol, function, replacement);
    const auto wanted = [=](const dl_phdr_info& module, std::uintptr_t present) {
      return makes_buffers(module, in_python) &&
             (present == reinterpret_cast<std::uintptr_t>(function) || present == stub ||
              (will_bind && imports::segment_at(module, present) != nullptr));
    };
    redirects.push_back({symbol, replacement, wanted});
  };
  // Another allocator gets its memory from these while it holds its locks, and noting that would call it again.
  if (library != nullptr && is_served_by("malloc", dlsym(library, "malloc"), reinterpret_cast<void*>(on_malloc))) {
    add("malloc", libc.malloc, reinterpret_cast<void*>(on_malloc));
    add("calloc", libc.calloc, reinterpret_cast<void*>(on_calloc));
    add("realloc", libc.realloc, reinterpret_cast<void*>(on_realloc));
    add("memalign", libc.memalign, reinterpret_cast<void*>(on_memalign));
    add("aligned_alloc", libc.aligned_alloc, reinterpret_cast<void*>(on_aligned_alloc));
    add("posix_memalign", libc.posix_memalign, reinterpret_cast<void*>(on_posix_memalign));
    for (const char* symbol : {"mmap", "mmap64"}) add(symbol, libc.mmap, reinterpret_cast<void*>(on_mmap));
  }
  add("mprotect", libc.mprotect, reinterpret_cast<void*>(on_mprotect));
  // Calls that go to another library's mprotect are not seen, so any memory may have become unreadable.
  if (!is_served_by("mprotect", reinterpret_cast<void*>(libc.mprotect), reinterpret_cast<void*>(on_mprotect)))
    never_trust_pinned();
  add("PyMem_RawMalloc", python.malloc, reinterpret_cast<void*>(on_python_malloc));
  add("PyMem_RawCalloc", python.calloc, reinterpret_cast<void*>(on_python_calloc));
  dlerror();  // The host must not find an error of ours.
  return redirects;
}

}  // namespace

void watch_from_the_start() {
  if (trace::is_cuda_program("/proc/self/exe")) imports::Redirector(list_redirects(true)).apply();
}

void watch_new_modules() {
  struct Hooks {
    imports::Redirector redirector{list_redirects(false)};
  };
  cuda_started = true;
  immortal<Hooks>().redirector.apply();
}

std::optional<ledger::Allocation> find(std::uint64_t address, std::uint64_t bytes, std::int64_t time) {
  std::optional<std::size_t> latest;
  for (std::size_t slot = 0; slot < kRemembered; ++slot) {
    const bool overlaps = slots.addresses[slot].load(std::memory_order_relaxed) < address + bytes &&
                          slots.ends[slot].load(std::memory_order_relaxed) > address;
    if (overlaps && (!latest || slots.times[slot] > slots.times[*latest])) latest = slot;
  }
  if (!latest || slots.details[*latest].busy.exchange(true)) return std::nullopt;
  Slots::Details& details = slots.details[*latest];
  ledger::Allocation found{slots.times[*latest], slots.addresses[*latest],
                           slots.ends[*latest] - slots.addresses[*latest], details.stack,
                           trace::AllocationKind::Pageable};
  const stacks::EarlyStack early = details.early;
  details.busy = false;
  if (found.start > time || found.address > address || found.address + found.bytes < address + bytes)
    return std::nullopt;
  if (found.stack == stacks::kNoStack) found.stack = stacks::intern(early);
  return found;
}

}  // namespace whywait::injector::heap
