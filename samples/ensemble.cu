// A fork and join: members of unequal cost start from one state, each on its own stream, and are then summed.
//
//     ensemble slow|fixed          twelve members are issued one after another; the fix is to issue stage by stage
//     ensemble slow|fixed large    a control: each member fills the GPU, so that order gains nothing
//     ensemble slow|fixed few      a control: three members fit side by side, and a priority for the longest gains
//     nothing
#include <vector>

#include "samples/common/runtime.cuh"

using namespace sample;

constexpr int kStages = 4;

__global__ void sum_members(Word* sum, const Word* members, int count, int member_count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  Word total = 0;
  for (int member = 0; member < member_count; ++member) total += members[member * count + i];
  sum[i] = total;
}

int main(int argc, char** argv) {
  Run run(argc, argv, "[large] [few]");
  const bool large = run.has("large"), few = run.has("few");
  const int members = few ? 3 : 12;
  const int count = (large ? 8 : 1) * kWordsPerMiB;
  const int blocks = large ? blocks_for(count) : few ? 32 : 10;
  const auto rounds_of = [&](int member) { return (few ? 1'600 : 300) * (4 + member % 3) / 4; };

  int least = 0, greatest = 0;
  CHECK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  cudaStream_t trunk = new_stream();
  cudaEvent_t forked = new_event();
  std::vector<cudaStream_t> streams(members);
  std::vector<cudaEvent_t> finished(members);
  for (int member = 0; member < members; ++member) {
    const bool urgent = few && run.fixed() && member == members - 1;
    CHECK(cudaStreamCreateWithPriority(&streams[member], cudaStreamNonBlocking, urgent ? greatest : least));
    finished[member] = new_event();
  }
  Word* start = device_words(count);
  Word* states = device_words(members * count);
  Word* sum = device_words(count);

  const auto advance = [&](int member, int stage) {
    cudaStream_t stream = streams[member];
    Word* state = states + member * count;
    const Word* from = stage == 0 ? start : state;
    if (stage == 0) CHECK(cudaStreamWaitEvent(stream, forked));
    transform<<<blocks, kThreads, 0, stream>>>(state, from, count, rounds_of(member), member);  // SLOW: queued
  };
  const bool by_stage = run.fixed() && !few;
  while (run.next_step()) {
    generate<<<blocks_for(count), kThreads, 0, trunk>>>(start, count, 100, run.step());
    CHECK(cudaEventRecord(forked, trunk));
    for (int i = 0; i < members * kStages; ++i) {
      advance(by_stage ? i % members : i / kStages, by_stage ? i / members : i % kStages);
    }
    for (int member = 0; member < members; ++member) {
      CHECK(cudaEventRecord(finished[member], streams[member]));
      CHECK(cudaStreamWaitEvent(trunk, finished[member]));
    }
    sum_members<<<blocks_for(count), kThreads, 0, trunk>>>(sum, states, count, members);
    CHECK(cudaStreamSynchronize(trunk));
  }

  return run.finish(spot_check_device(sum, count, [&](int i) {
    Word total = 0;
    for (int member = 0; member < members; ++member) {
      Word state = mix(i + run.step(), 100);
      for (int stage = 0; stage < kStages; ++stage) state = mix(state + member, rounds_of(member));
      total += state;
    }
    return total;
  }));
}
