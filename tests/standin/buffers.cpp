// A program for the stand-in that makes buffers and passes them: standin_buffers init alloc 0x7000000 64 ...
// Device addresses are made up, and nothing lies behind them.

#include <cuda.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "tests/standin/c10.hpp"
#include "tests/standin/standin.hpp"

namespace {

constexpr std::size_t kPage = 4096;

char** next_word = nullptr;
void* pageable = nullptr;

const char* word() { return *next_word++; }
std::uint64_t number() { return std::strtoull(word(), nullptr, 0); }
std::uint64_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

void allocate(const char* name, std::uint64_t address, std::uint64_t bytes) {
  const std::uint64_t parameters[5] = {address_of(&address), bytes};
  standin_call_with(name, parameters);
}

void allocate_named() {
  const char* name = word();
  const std::uint64_t address = number();
  allocate(name, address, number());
}

/// NAME and five parameters, of which "host" is the pageable buffer.
void call_named() {
  const char* name = word();
  std::uint64_t parameters[8]{};
  for (int at = 0; at < 5; ++at)
    parameters[at] = *next_word == std::string("host") ? (word(), address_of(pageable)) : number();
  standin_call_with(name, parameters);
}

void make_pageable() { pageable = new char[1 << 20]; }

/// This executable and the library both take malloc's address.
void make_array() {
  void* (*const own)(std::size_t) = std::malloc;
  std::free(own(1));
  pageable = standin_make_array(1 << 20);
}

void scale(ScaleArguments values) {
  void* arguments[] = {&values.out, &values.in, &values.slice, &values.factor};
  standin_launch_scale(arguments, nullptr, 0);
}

void scale_packed(ScaleArguments values, std::size_t size) {
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &values, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  standin_launch_scale(nullptr, extra, 0);
}

void scale_askew() {
  ScaleArguments values{};
  const std::uint64_t address = number();
  std::memcpy(reinterpret_cast<char*>(&values.slice) + 1, &address, sizeof address);
  scale(values);
}

ScaleArguments read_arguments() { return {number(), number(), {1, number()}, number()}; }

/// The buffer ends where its mapping does, the given number of bytes into the last parameter.
void scale_cut_short() {
  const ScaleArguments values = read_arguments();
  std::size_t size = offsetof(ScaleArguments, factor) + number();
  char* pages = static_cast<char*>(mmap(nullptr, 2 * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0));
  mprotect(pages + kPage, kPage, PROT_NONE);
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, std::memcpy(pages + kPage - size, &values, size),
                   CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  standin_launch_scale(nullptr, extra, 0);
}

/// Each launch has another address and another value. They come about as fast as a real driver takes them.
void scale_many(std::uint64_t base, std::uint64_t count) {
  for (std::uint64_t at = 0; at < count; ++at) {
    scale({base + 4 * at, base, {}, at});
    if (at % 500 == 0) usleep(2000);
  }
}

/// Of these only the last can be read, and it ends where its mapping does.
void launch_with_bad_arguments() {
  char* pages = static_cast<char*>(mmap(nullptr, 2 * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0));
  char* forbidden = pages + kPage;
  mprotect(forbidden, kPage, PROT_NONE);
  void* unreadable[] = {forbidden, forbidden, forbidden, forbidden};
  standin_launch_scale(unreadable, nullptr, CUDA_ERROR_INVALID_VALUE);
  standin_launch_scale(reinterpret_cast<void**>(forbidden), nullptr, CUDA_ERROR_INVALID_VALUE);
  standin_launch_scale(nullptr, nullptr, 0);
  void* missing[] = {pages, nullptr, forbidden, forbidden};
  standin_launch_scale(missing, nullptr, 0);
  std::size_t too_few = 8;
  void* cut_short[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, forbidden - too_few, CU_LAUNCH_PARAM_BUFFER_SIZE, &too_few,
                       CU_LAUNCH_PARAM_END};
  standin_launch_scale(nullptr, cut_short, 0);
  void* unknown_key[] = {reinterpret_cast<void*>(99), forbidden, CU_LAUNCH_PARAM_END};
  standin_launch_scale(nullptr, unknown_key, 0);
  void* at_the_end[] = {forbidden - 8, forbidden - 8, forbidden - sizeof(Slice), forbidden - 8};
  standin_launch_scale(at_the_end, nullptr, 0);
}

/// Each thread makes a buffer, is given it, and frees it, again and again.
void churn_in_threads() {
  std::vector<std::jthread> threads(number());
  const std::uint64_t rounds = number();
  for (std::uint64_t at = 0; at < threads.size(); ++at) {
    threads[at] = std::jthread([rounds, address = (at + 1) << 32] {
      for (std::uint64_t round = 0; round < rounds; ++round) {
        allocate("cuMemAlloc_v2", address, kPage);
        scale({address, 0, {}, round});
        standin_call_with("cuMemFree_v2", &address);
      }
    });
  }
}

void report_block() {
  const std::uint64_t address = number();
  standin_report_block(address, static_cast<std::int64_t>(number()));
}

}  // namespace

int main(int, char** argv) {
  const std::map<std::string, std::function<void()>> steps = {
      {"init", standin_init},
      {"alloc", allocate_named},
      {"call", call_named},
      {"pageable", make_pageable},
      {"array", make_array},
      {"askew", scale_askew},
      {"scale", [] { scale(read_arguments()); }},
      {"packed", [] { scale_packed(read_arguments(), sizeof(ScaleArguments)); }},
      {"short", scale_cut_short},
      {"many",
       [] {
         const std::uint64_t base = number();
         scale_many(base, number());
       }},
      {"unknown", [] { standin_launch("unknown", 0, 1); }},
      {"bad", launch_with_bad_arguments},
      {"threads", churn_in_threads},
      {"block", report_block},
      {"reported", [] { std::printf("%ld\n", standin_reported_bytes()); }},
      {"getenv", [] { std::puts(std::getenv(word()) == nullptr ? "unset" : "set"); }},
  };
  for (next_word = argv + 1; *next_word != nullptr;) steps.at(word())();
}
