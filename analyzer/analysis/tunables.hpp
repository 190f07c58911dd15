#pragma once

#include <cstddef>
#include <cstdint>

/// The thresholds that decide which advice is given. None of them decides whether advice is safe.
/// Shares are of the untraced steady part, and times are nanoseconds. "The samples" are those of bench/accuracy.
namespace whywait::analysis {

/// The gain that a fix needs. Untraced runs of one sample differ by up to 3%.
inline constexpr double kLeastGain = 0.03;
/// A fix that the user has to check costs more to make, so it needs more.
inline constexpr double kLeastUncheckedGain = 0.05;
/// What a graph gains rests on the tracer's cost per launch, which is known to a fifth at best.
inline constexpr double kLeastGraphGain = 0.10;
/// Gains that differ by less are the same, as far as a replay can tell.
inline constexpr double kSameGain = 0.01;
/// A site that adds less than this share of its fix's gain is an edit made in vain.
inline constexpr double kNeedlessShare = 0.02;
/// A wait this long looks worth removing, so the report says why it is not.
inline constexpr double kTemptingWait = 0.02;
/// A replay that misses its own recording by more predicts nothing. On the samples it misses by under 2%.
inline constexpr double kWorstReplayError = 0.15;

/// Copies up to this size cost more to issue than to run, and pageable uploads travel inside their command.
inline constexpr std::uint64_t kSmallCopyBytes = 64 << 10;
/// Staging this much empties the host's caches: after 16 MiB, a PyTorch operator took 190 us in place of 30.
inline constexpr std::uint64_t kCacheFlushingBytes = 2 << 20;
/// Fewer small copies than this save less than packing them costs the user.
inline constexpr std::size_t kFewestCopiesToMerge = 4;
/// One copy holds up another by choice, not by chance, if it is this many times as large.
inline constexpr std::uint64_t kBulkRatio = 4;

/// One thread reads its memory at up to 20 bytes a nanosecond, and several at not much more than this.
inline constexpr double kFastestHostRead = 50;
/// A line whose data the host is seen to change on more of its round trips than this probably does so on all.
inline constexpr double kMostChangedTrips = 0.25;

/// A smaller copy takes under 20 us, which is what forking and joining its chunks would cost.
inline constexpr std::uint64_t kLeastBytesToSplit = 1 << 20;
/// A copy this many times smaller than the largest is a table or a summary, and stays whole.
inline constexpr std::uint64_t kUnsplitRatio = 16;
/// A longer chain of kernels nearly always has one that needs all of what the one before it wrote.
inline constexpr std::size_t kMostKernelsToSplit = 3;
/// A grid of fewer blocks is laid out by hand, and not by the size of its array.
inline constexpr unsigned kFewestBlocksToSplit = 16;
/// A thread that has no more than this to itself works on one element: a double4 or a small struct.
inline constexpr double kLargestElement = 64;
/// More chunks have to gain this share. Past 64, their calls cost more than the ends of the pipeline do.
inline constexpr double kLeastChunkingGain = 0.02;
inline constexpr int kMostChunks = 64;
/// Kernels run side by side only if each loads at most this share of the SMs, and outlasts the launch of the next.
inline constexpr double kRoomyKernel = 0.5, kShortestKernelToPart = 5'000;
/// With fewer iterations, one too many costs what the tests do. With a longer period, little is left to gain.
inline constexpr std::size_t kFewestTests = 16;
inline constexpr unsigned kLongestTestPeriod = 16;
/// An update fails where the graph's shape has changed, and then comes on top of the instantiation.
inline constexpr double kMostChangedGraphs = 0.1;
/// Waking the driver's thread alone can take this long, so a host function that seems shorter may do nothing.
inline constexpr double kShortestHostFunction = 150'000;
/// A pipeline's first and last rounds overlap nothing.
inline constexpr std::size_t kFewestRoundsToPipeline = 4;

/// The most host work that making one call takes. Native code takes 1 to 5 us, and an eager PyTorch operator 5 to 50,
/// or up to 200 under its profiler.
inline constexpr double kNativeCallWork = 20'000, kPythonCallWork = 200'000;

/// Launching a graph costs as much as two or three kernels do, so a shorter one cannot gain much.
inline constexpr std::size_t kFewestKernelsToCapture = 8;
/// Each graph is a capture to write and static buffers to keep; nobody maintains more in one loop.
inline constexpr std::size_t kMostGraphs = 3;
/// A thread that spends less of its time on launches is not held up by them, and what a graph then seems to gain is
/// within the doubt about the tracer's cost.
inline constexpr double kBusyIssuing = 0.1;

/// Code that no fix knows is named if all of it is worth this much, since half of it is seldom to be had.
inline constexpr double kLeastBoundGain = 0.15;
/// A line with less time than this beyond what its calls take to make is bound by launches.
inline constexpr double kOwnWorkOfSlowLine = 0.4;
/// A loop that waits this much for its DataLoader's workers runs at their pace.
inline constexpr double kStarvedShare = 0.1;
/// Batches take unequal times, so workers that only just keep up on average are still waited for.
inline constexpr double kWorkerHeadroom = 1.5;
/// A worker runs each operator on one thread, where the loop itself may have used many.
inline constexpr int kFewestWorkers = 4;
/// Beyond these, the one thread that takes over their batches is the limit, or the CPUs that a trace does not show.
inline constexpr int kMostWorkers = 32, kMostWorkerFactor = 4;
/// A worker that runs for less of the time is waiting for its data.
inline constexpr double kBusyWorker = 0.6;

/// A kernel's time beside a neighbour is compared with its time alone if it has this many of each, lasts well beyond
/// the tracer's cost for it, and repeats this well alone: more spread means that its launches do different work.
inline constexpr std::size_t kFewestTimesToCompare = 4;
inline constexpr std::int64_t kShortestKernelToCompare = 10'000;
inline constexpr double kMostSpreadAlone = 1.15;
/// Beside a copy, the samples' kernels take -1 to +2% of their time alone, and most of them the same.
inline constexpr double kLeastSlowdown = 1.03;
/// Fewer collectives than this are no loop over tensors. Between two of such a loop lie a copy or a scaling at most.
inline constexpr std::size_t kFewestToBucket = 8, kMostBetweenBucketed = 3;
/// A kernel whose cells are not this many times the halo's bytes has no interior to speak of.
inline constexpr double kInteriorRatio = 16;

/// Nobody makes a second stream in order to have it overlap less than this, so the waits between the two are suspect.
inline constexpr double kHardlyAnyOverlap = 0.2;
/// A stream is light beside another if it has at most this share of its work. Priority delays the heavy one by that.
inline constexpr double kLightStream = 0.5;
/// Operations that may follow a collective and still deliver its result, such as scaling and unpacking a gradient.
inline constexpr int kCollectiveEpilogue = 4;
/// A sync returns 5 to 20 us after its work has ended, and 100 on Windows. A later one waited for something unseen.
inline constexpr double kSlowestWakeUp = 150'000;
/// A pool serves a block in 2 to 5 us. Mapping memory takes 50 us and up.
inline constexpr double kPoolMiss = 50'000;
/// A program's parts each load their code when they first run: forward, backward, update, evaluation.
inline constexpr std::size_t kFewestLoadingIterations = 5;
/// Frameworks' pools stop growing within a few iterations, which is no fault.
inline constexpr std::size_t kIterationsToSettle = 5;

}  // namespace whywait::analysis
