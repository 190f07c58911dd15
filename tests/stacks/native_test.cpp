#include <dlfcn.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <set>
#include <sstream>
#include <thread>

#include "injector/imports/imports.hpp"
#include "tests/stacks/programs/guest.hpp"
#include "tests/stacks/programs/shapes.hpp"
#include "tests/stacks/shell.hpp"

namespace whywait::stacks_test {
namespace {

class Native : public testing::Test {
  void SetUp() override { guest_start(); }
};

std::vector<std::uint64_t> offsets_beyond_first(unsigned stack) {
  std::istringstream lines(guest_frames(stack));
  std::vector<std::uint64_t> offsets;
  for (std::string line; std::getline(lines, line);) offsets.push_back(std::stoull(line.substr(2)));
  if (!offsets.empty()) offsets.erase(offsets.begin());
  return offsets;
}

void expect_true_stacks(unsigned seed, int count) {
  for (int round = 0; round < count; ++round) {
    seed = seed * 1664525 + 1013904223;
    const unsigned path = (seed >> 8) % 10000;
    const shapes::Taken taken = shapes::take_through(path);
    ASSERT_EQ(offsets_beyond_first(taken.stack), taken.expected) << "path " << path;
  }
}

TEST_F(Native, AgreesWithBacktraceOnNewAndRecognisedStacks) { expect_true_stacks(1, 20000); }

TEST_F(Native, AgreesWithBacktraceOnManyThreads) {
  std::vector<std::jthread> threads;
  for (unsigned seed = 0; seed < 4; ++seed) threads.emplace_back(expect_true_stacks, seed, 1000);
}

TEST_F(Native, GivesOneIdToOneStackOnAllThreads) {
  std::set<unsigned> ids;
  for (int thread = 0; thread < 3; ++thread) {
    std::jthread([&] {
      for (const unsigned path : {11, 12, 11, 12}) ids.insert(shapes::take_through(path).stack);
    });
  }
  EXPECT_EQ(ids.size(), 2);
}

TEST_F(Native, BacksOffUntilALaunchComesFromElsewhere) {
  const int kernel = 0;
  const int other_stream = 0;
  int sampled = 0;
  for (int launch = 0; launch < 100'000; ++launch) {
    const bool has_stack = guest_sample(&kernel, nullptr) != 0;
    ASSERT_TRUE(has_stack || launch >= 32);
    sampled += has_stack ? 1 : 0;
  }
  EXPECT_LT(sampled, 1000);
  EXPECT_NE(guest_sample(&kernel, &other_stream), 0);
  for (int launch = 0; launch < 1000; ++launch) ASSERT_NE(guest_sample(&kernel, nullptr), 0);
}

TEST_F(Native, KeepsErrno) {
  errno = EDOM;
  guest_capture();
  EXPECT_EQ(errno, EDOM);
}

TEST_F(Native, UnwindsThroughASignalHandler) {
  if (STACKS_SANITIZED) GTEST_SKIP() << "ThreadSanitizer forbids allocating in a handler, even one that was raised";
  static shapes::Taken taken;
  const auto previous = std::signal(SIGUSR1, [](int) { taken = shapes::take_through(1); });
  std::raise(SIGUSR1);
  std::signal(SIGUSR1, previous);
  const std::vector<std::uint64_t> offsets = offsets_beyond_first(taken.stack);
  ASSERT_FALSE(offsets.empty());
  EXPECT_EQ(offsets.back(), taken.expected.back());
}

TEST_F(Native, TellsALibraryFromTheOneThatWasAtItsAddress) {
  const auto here = std::filesystem::current_path();
  for (const std::string letter : {"a", "b", "a"}) {
    std::filesystem::current_path(kBuilt);
    const std::string name = "./libstacks_plugin_" + letter + ".so";
    void* plugin = dlopen(name.c_str(), RTLD_NOW);
    std::filesystem::current_path(here);
    ASSERT_NE(plugin, nullptr);
    const auto call_back = reinterpret_cast<unsigned (*)(unsigned (*)())>(dlsym(plugin, "call_back"));
    std::string module = "[" + std::string(8, letter[0]) + "] ";
    module += std::filesystem::canonical(std::filesystem::path(kBuilt) / name);
    EXPECT_THAT(guest_frames(call_back(guest_capture) - 1), testing::HasSubstr(module + "\n"));
    dlclose(plugin);
    guest_tick();
  }
}

TEST_F(Native, LeavesAForkedChildFreeToLoadLibraries) {
  if (STACKS_SANITIZED) GTEST_SKIP() << "the sanitizers' allocators are not safe across fork";
  std::atomic<bool> done{false};
  const std::jthread busy([&] {
    while (!done) guest_tick();
  });
  for (int child = 0; child < 50; ++child) {
    const pid_t pid = fork();
    if (pid == 0) {
      alarm(20);
      _exit(guest_capture() == 0 && dlopen((kBuilt + "/libstacks_plugin_a.so").c_str(), RTLD_NOW) != nullptr ? 0 : 1);
    }
    int status = -1;
    waitpid(pid, &status, 0);
    EXPECT_EQ(status, 0);
    if (status != 0) break;
  }
  done = true;
}

TEST(Redirector, ReachesLaterLibrariesButNotItsOwnCalls) {
  imports::Redirector redirector({{"getppid", reinterpret_cast<void*>(+[] { return 41; })}});
  redirector.apply();
  for (int load = 0; load < 2; ++load) {
    void* plugin = dlopen((kBuilt + "/libstacks_plugin_b.so").c_str(), load == 0 ? RTLD_LAZY : RTLD_NOW);
    ASSERT_NE(plugin, nullptr);
    redirector.apply();
    EXPECT_EQ(reinterpret_cast<int (*)()>(dlsym(plugin, "parent"))(), 42);
    dlclose(plugin);
  }
  EXPECT_EQ(getppid(), reinterpret_cast<pid_t (*)()>(dlsym(RTLD_DEFAULT, "getppid"))());
}

}  // namespace
}  // namespace whywait::stacks_test
