#include "tests/stacks/programs/shapes.hpp"

#include <alloca.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <map>

#include "tests/stacks/programs/guest.hpp"

namespace shapes {
namespace {

void descend(unsigned path, Taken& taken);

void keep(const void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

std::uint64_t offset_of(void* address) {
  static thread_local std::map<void*, std::uint64_t> offsets;  // dladdr is slow.
  const auto [entry, is_new] = offsets.try_emplace(address);
  Dl_info info;
  link_map* module = nullptr;
  if (is_new && dladdr1(address, &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) != 0) {
    entry->second = reinterpret_cast<std::uintptr_t>(address) - module->l_addr;
  }
  return entry->second;
}

__attribute__((noinline)) void take(Taken& taken) {
  taken.stack = guest_capture();
  std::array<void*, 100> addresses{};
  const auto end = addresses.begin() + backtrace(addresses.data(), addresses.size());
  for (auto at = std::find(addresses.begin(), end, __builtin_return_address(0)); at != end; ++at) {
    taken.expected.push_back(offset_of(*at));
  }
}

template <int kBytes>
__attribute__((noinline)) void plain(unsigned path, Taken& taken) {
  std::array<char, kBytes> unwritten;  // Keeps what deeper stacks left here, old return addresses included.
  keep(unwritten.data());
  descend(path, taken);
}

__attribute__((noinline)) void variable(unsigned path, Taken& taken, unsigned bytes) {
  keep(alloca(bytes));
  descend(path, taken);
}

__attribute__((noinline)) void realigned(unsigned path, Taken& taken) {
  alignas(128) std::array<char, 8> unwritten;
  keep(unwritten.data());
  descend(path, taken);
}

void descend(unsigned path, Taken& taken) {
  switch (path % 10) {
    case 0: return take(taken);
    case 1: return plain<16>(path / 10, taken);
    case 2: return plain<15>(path / 10, taken);
    case 3: return plain<48>(path / 10, taken);
    case 4: return realigned(path / 10, taken);
    default: return variable(path / 10, taken, 16 * (path % 10 - 4));
  }
}

}  // namespace

Taken take_through(unsigned path) {
  Taken taken;
  descend(path, taken);
  return taken;
}

}  // namespace shapes
