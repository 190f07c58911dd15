#include "injector/memory/heap.hpp"

#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>

#include "injector/host/clock.hpp"
#include "injector/host/guest.hpp"
#include "injector/imports/imports.hpp"
#include "injector/memory/executable.hpp"
#include "injector/stacks/hash_table.hpp"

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
  if (memory == nullptr || memory == MAP_FAILED || is_forked_copy()) return memory;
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

void* on_malloc(std::size_t bytes) {
  return bytes < kLeastBytes ? std::malloc(bytes) : note(std::malloc(bytes), bytes);
}

void* on_calloc(std::size_t count, std::size_t size) {
  return count * size < kLeastBytes ? std::calloc(count, size) : note(std::calloc(count, size), count * size);
}

void* on_realloc(void* old, std::size_t bytes) {
  return bytes < kLeastBytes ? std::realloc(old, bytes) : note(std::realloc(old, bytes), bytes);
}

template <void* (*kAllocate)(std::size_t, std::size_t)>
void* on_aligned(std::size_t alignment, std::size_t bytes) {
  return bytes < kLeastBytes ? kAllocate(alignment, bytes) : note(kAllocate(alignment, bytes), bytes);
}

int on_posix_memalign(void** memory, std::size_t alignment, std::size_t bytes) {
  const int error = posix_memalign(memory, alignment, bytes);
  if (error == 0 && bytes >= kLeastBytes) note(*memory, bytes);
  return error;
}

void* on_mmap(void* wanted, std::size_t bytes, int protection, int flags, int file, off_t offset) {
  void* memory = mmap(wanted, bytes, protection, flags, file, offset);
  return bytes < kLeastBytes || protection == PROT_NONE ? memory : note(memory, bytes);
}

bool is_libcs(void* function) {
  Dl_info where{};
  return dladdr(function, &where) != 0 && std::string_view(where.dli_fname).ends_with("/libc.so.6");
}

/// An interpreter calls malloc too often to put anything in its way, and only arrays are uploaded.
bool makes_buffers(const dl_phdr_info& module, bool in_python) {
  const std::string_view name = imports::file_name(module);
  if (in_python) return name == "libc10.so" || name.starts_with("_multiarray_umath");
  return !name.starts_with("libc.so") && !name.starts_with("ld-") && !name.starts_with("libcu") &&
         !name.starts_with("libnv");
}

/// A program with an allocator of its own is left alone. So is a slot that a module with its own scope has yet to bind.
std::vector<imports::Redirect> list_redirects(bool at_start) {
  const bool in_python = dlsym(RTLD_DEFAULT, "Py_Initialize") != nullptr;
  if (!in_python) dlerror();
  std::vector<imports::Redirect> redirects;
  const auto add = [&](const char* symbol, auto* original, auto* replacement) {
    if (!is_libcs(reinterpret_cast<void*>(original))) return;
    const auto wanted = [=](const dl_phdr_info& module, std::uintptr_t present) {
      return makes_buffers(module, in_python) && (present == reinterpret_cast<std::uintptr_t>(original) ||
                                                  (at_start && imports::segment_at(module, present) != nullptr));
    };
    redirects.push_back({symbol, reinterpret_cast<void*>(replacement), wanted});
  };
  if (!is_libcs(reinterpret_cast<void*>(&::malloc))) return redirects;
  add("malloc", &::malloc, on_malloc);
  add("calloc", &::calloc, on_calloc);
  add("realloc", &::realloc, on_realloc);
  add("memalign", &::memalign, &on_aligned<::memalign>);
  add("aligned_alloc", &::aligned_alloc, &on_aligned<::aligned_alloc>);
  add("posix_memalign", &::posix_memalign, on_posix_memalign);
  add("mmap", &::mmap, on_mmap);
  add("mmap64", &::mmap, on_mmap);
  return redirects;
}

}  // namespace

void watch_from_the_start() {
  if (executable_uses_cuda()) imports::Redirector(list_redirects(true)).apply();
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
