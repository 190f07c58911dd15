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
  const double cost = times.traced && std::getenv("WHYWAIT_STACKS") == nullptr ? 1500 : 0;
  // The host gets slower with every round, and now and then one process is interrupted.
  for (int cpu = 0, round = 0; std::fread(&cpu, sizeof cpu, 1, stdin) == 1; ++round) {
    times.launch = 4100 + 200 * round + cost + (round % 5 == (times.traced ? 0 : 1) ? 9000 : 0);
    std::fwrite(&times, sizeof times, 1, stdout);
    std::fflush(stdout);
  }
}
