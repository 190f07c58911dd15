#include "analyzer/job/matching.hpp"

#include <gtest/gtest.h>

#include <random>

#include "analyzer/job/communication.hpp"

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
Series simulated_rank(const std::vector<Time>& ends, Time early, Time offset = 0, Time transfer = kTransfer) {
  Series series{.in_trace = ends.size(), .count = ends.size()};
  for (const Time end : ends) {
    const Time shown = end + offset + (offset == 0 ? 0 : end / 10'000);
    series.calls.push_back({shown - transfer - early, shown});
    series.total_ns += transfer + early;
  }
  return series;
}

void split_all(std::vector<Series>& ranks) {
  std::vector<Series*> participants;
  participants.reserve(ranks.size());
  for (Series& series : ranks) participants.push_back(&series);
  split_waiting(participants);
}

TEST(Matching, NeedsNoCommonClock) {
  const auto ends = simulated_ends(1);
  std::vector ranks{simulated_rank(ends, 30'000), simulated_rank(ends, 0, 9'000'000'000),
                    simulated_rank(ends, 50'000, 5)};
  split_all(ranks);
  EXPECT_EQ(ranks[0].waiting_ns, 200 * 30'000);
  EXPECT_EQ(ranks[1].waiting_ns, 0);
  EXPECT_EQ(ranks[2].waiting_ns, 200 * 50'000);
  EXPECT_EQ(ranks[1].came_last, 200);
}

TEST(Matching, FindsWhereALateRecordingBegan) {
  const auto ends = simulated_ends(1);
  std::vector ranks{simulated_rank(ends, 30'000), simulated_rank({ends.begin() + 7, ends.end() - 2}, 0, 12'345)};
  split_all(ranks);
  EXPECT_EQ(ranks[0].matched, 191);
  EXPECT_EQ(ranks[0].waiting_ns, 200 * 30'000);
}

TEST(Matching, TakesNoSlowerGroupForALateOne) {
  const auto fast = simulated_ends(1), slow = simulated_ends(2);
  std::vector ranks{simulated_rank(fast, 0), simulated_rank(slow, 0, 0, 2 * kTransfer), simulated_rank(fast, 10'000),
                    simulated_rank(slow, 20'000, 0, 2 * kTransfer)};
  split_all(ranks);
  EXPECT_EQ(ranks[1].waiting_ns, 0);
  EXPECT_EQ(ranks[2].waiting_ns, 200 * 10'000);
  EXPECT_EQ(ranks[3].waiting_ns, 200 * 20'000);
}

TEST(Matching, LeavesUnrelatedCallsUnsplit) {
  std::vector ranks{simulated_rank(simulated_ends(1), 0), simulated_rank(simulated_ends(2), 50'000)};
  split_all(ranks);
  EXPECT_FALSE(ranks[0].waiting_ns);
  EXPECT_FALSE(ranks[1].waiting_ns);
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
  const auto all = list_communication(process, {.steady = {{0, 1000}}});
  ASSERT_EQ(all.size(), 1);
  EXPECT_EQ(all[0].calls, (std::vector<Interval>{{100, 400}, {400, 450}}));
}

}  // namespace
}  // namespace whywait::job
