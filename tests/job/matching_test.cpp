#include <gtest/gtest.h>

#include <random>

#include "analyzer/job/meetings.hpp"

namespace whywait::job {
namespace {

constexpr Time kTransfer = 100'000;

/// When a group's collectives end: about every millisecond, and never twice at the same interval.
std::vector<Time> simulated_ends(unsigned seed) {
  std::mt19937 random(seed);
  std::vector<Time> ends{1'000'000};
  while (ends.size() < 200) ends.push_back(ends.back() + 700'000 + static_cast<Time>(random() % 600'000));
  return ends;
}

/// A rank that arrives `early` before the last, as a clock that is `offset` ahead and 100 ppm fast saw it.
Member simulated_rank(const std::vector<Time>& ends, Time early, Time offset = 0, Time transfer = kTransfer) {
  Series series{.name = "ncclKernel", .library = "nccl", .device = 0, .in_trace = ends.size(), .count = ends.size()};
  for (const Time end : ends) {
    const Time shown = end + offset + (offset == 0 ? 0 : end / 10'000);
    series.calls.push_back({shown - transfer - early, shown});
    series.total_ns += transfer + early;
  }
  return {.communication = {{series}}};
}

/// Its calls are the all-reduces of a communicator of two, from `first` on.
Member in_group(Member member, std::uint64_t communicator, bool numbered = true, std::uint64_t first = 0,
                std::uint64_t bytes = 1024) {
  Series& series = member.communication.series.front();
  series.communicator = communicator;
  Channel channel{{communicator}, 2, numbered, first, first + series.calls.size()};
  for (CallKey call = 0; call < series.calls.size(); ++call) channel.parts.push_back({call, call, {}, {}, bytes});
  member.communication.channels.push_back(channel);
  return member;
}

std::vector<Series> matched(std::vector<Member> ranks) {
  find_meetings(ranks);
  std::vector<Series> series;
  series.reserve(ranks.size());
  for (const Member& rank : ranks) series.push_back(rank.communication.series.front());
  return series;
}

TEST(Matching, NeedsNoCommonClock) {
  const auto ends = simulated_ends(1);
  const auto ranks =
      matched({simulated_rank(ends, 30'000), simulated_rank(ends, 0, 9'000'000'000), simulated_rank(ends, 50'000, 5)});
  EXPECT_EQ(ranks[0].waiting_ns, 200 * 30'000);
  EXPECT_EQ(ranks[1].waiting_ns, 0);
  EXPECT_EQ(ranks[2].waiting_ns, 200 * 50'000);
  EXPECT_EQ(ranks[1].came_last, 200);
}

TEST(Matching, FindsWhereALateRecordingBegan) {
  const auto ends = simulated_ends(1);
  const auto ranks =
      matched({simulated_rank(ends, 30'000), simulated_rank({ends.begin() + 7, ends.end() - 2}, 0, 12'345)});
  EXPECT_EQ(ranks[0].matched, 191);
  EXPECT_EQ(ranks[0].waiting_ns, 200 * 30'000);
}

TEST(Matching, TakesNoSlowerGroupForALateOne) {
  const auto fast = simulated_ends(1), slow = simulated_ends(2);
  const auto ranks = matched({simulated_rank(fast, 0), simulated_rank(slow, 0, 0, 2 * kTransfer),
                              simulated_rank(fast, 10'000), simulated_rank(slow, 20'000, 0, 2 * kTransfer)});
  EXPECT_EQ(ranks[1].waiting_ns, 0);
  EXPECT_EQ(ranks[2].waiting_ns, 200 * 10'000);
  EXPECT_EQ(ranks[3].waiting_ns, 200 * 20'000);
}

TEST(Matching, LeavesUnrelatedCallsUnsplit) {
  const auto ranks = matched({simulated_rank(simulated_ends(1), 0), simulated_rank(simulated_ends(2), 50'000)});
  EXPECT_FALSE(ranks[0].waiting_ns);
  EXPECT_FALSE(ranks[1].waiting_ns);
}

TEST(Matching, NeverMergesTwoCommunicatorsThatRunInStep) {
  const auto ends = simulated_ends(1);
  const auto ranks = matched({in_group(simulated_rank(ends, 0), 1), in_group(simulated_rank(ends, 10'000), 1),
                              in_group(simulated_rank(ends, 0, 0, 2 * kTransfer), 2),
                              in_group(simulated_rank(ends, 20'000, 0, 2 * kTransfer), 2)});
  EXPECT_EQ(ranks[1].waiting_ns, 200 * 10'000);
  EXPECT_EQ(ranks[2].waiting_ns, 0);
  EXPECT_EQ(ranks[3].waiting_ns, 200 * 20'000);
}

TEST(Matching, GoesByNumberWhereTimesAreTooRegularToTell) {
  std::vector<Time> ends;
  for (Time end = 1'000'000; ends.size() < 200; end += 1'000'000) ends.push_back(end);
  const auto ranks = matched({in_group(simulated_rank(ends, 30'000), 1),
                              in_group(simulated_rank({ends.begin() + 7, ends.end()}, 0, 12'345), 1, true, 7)});
  EXPECT_EQ(ranks[0].matched, 193);
}

TEST(Matching, GoesByTimeWhereRanksBeganToCountApart) {
  const auto ends = simulated_ends(1);
  const auto ranks = matched({in_group(simulated_rank(ends, 30'000), 1, false),
                              in_group(simulated_rank({ends.begin() + 7, ends.end()}, 0, 12'345), 1, false)});
  EXPECT_EQ(ranks[0].matched, 193);
  EXPECT_EQ(ranks[0].waiting_ns, 200 * 30'000);
}

TEST(Matching, PairsNoAllReducesOfDifferentSizes) {
  const auto ends = simulated_ends(1);
  const auto ranks =
      matched({in_group(simulated_rank(ends, 30'000), 1), in_group(simulated_rank(ends, 0), 1, true, 0, 2048)});
  EXPECT_EQ(ranks[0].matched, 0);
}

TEST(Communication, JoinsAnMpiCallThatCudaCallsCut) {
  model::Process process;
  process.threads.emplace_back();
  process.apis = {{process.strings.intern("MPI_Allreduce"), model::ApiKind::Mpi},
                  {process.strings.intern("cuMemcpy"), model::ApiKind::Copy}};
  process.calls.add({.start = 100, .end = 200, .thread = model::ThreadId(0), .api = 0});
  process.calls.add({.start = 200, .end = 300, .thread = model::ThreadId(0), .api = 1, .flags = model::kInsideMpi});
  process.calls.add({.start = 300, .end = 400, .thread = model::ThreadId(0), .api = 0});
  process.calls.add({.start = 400, .end = 450, .thread = model::ThreadId(0), .api = 0});
  analysis::Result result{.steady = {{0, 1000}}};
  const auto all = list_communication(process, result).series;
  ASSERT_EQ(all.size(), 1);
  EXPECT_EQ(all[0].calls, (std::vector<Interval>{{100, 400}, {400, 450}}));
}

}  // namespace
}  // namespace whywait::job
