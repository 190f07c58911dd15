// Reports slower launches when it is traced. Its GPU ordinal picks a way to fail.
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "probe/loops.hpp"

int main(int, char** argv) {
  const std::string_view ordinal = argv[2];
  if (ordinal == "1") return 2;
  whywait::probe::LoopTimes times;
  times.traced = ordinal != "2" && std::getenv("CUDA_INJECTION64_PATH") != nullptr;
  times.launch = times.traced && std::getenv("WHYWAIT_STACKS") == nullptr ? 5600 : 4100;
  std::fwrite(&times, sizeof times, 1, stdout);
}
