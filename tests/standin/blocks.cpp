// standin_blocks RECORDER BLOCKS: records blocks as the Python package does, while other threads never stop launching.
// Unlike an interpreter, it can be built with sanitizers.

#include <dlfcn.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include "tests/standin/standin.hpp"

STANDIN_API int Py_IsInitialized() { return 1; }

namespace {

constexpr std::uint64_t kOwner = 1;

template <typename... Arguments>
void call_recorder(void* recorder, const char* name, Arguments... arguments) {
  char* reply = reinterpret_cast<char* (*)(Arguments...)>(dlsym(recorder, name))(arguments...);
  if (reply[0] != 'y') std::fprintf(stderr, "%s\n", reply + 1);
  std::free(reply);
}

void launch_until(const std::stop_token& stop, bool graphs) {
  const std::uintptr_t stream = standin_create_stream(0);
  for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::microseconds(200)))
    graphs ? standin_launch_graph(stream) : standin_launch("background", stream, 5);
}

}  // namespace

int main(int, char** argv) {
  standin_init();
  std::vector<std::jthread> threads;
  for (const bool graphs : {false, false, true}) threads.emplace_back(launch_until, graphs);
  void* recorder = dlopen(argv[1], RTLD_NOW);
  call_recorder(recorder, "whywait_attach");
  for (int block = 1; block <= std::stoi(argv[2]); ++block) {
    call_recorder(recorder, "whywait_begin", kOwner, "", std::to_string(block).c_str());
    standin_launch("inside", 0, block);
    reinterpret_cast<void (*)(std::uint64_t, void*, void*, void*)>(dlsym(recorder, "whywait_end"))(kOwner, nullptr,
                                                                                                   nullptr, nullptr);
    standin_launch("between", 0, 3);
  }
}
