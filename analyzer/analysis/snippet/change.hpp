#pragma once

#include <string_view>

#include "analyzer/analysis/program/caller.hpp"

namespace whywait::analysis {

/// One thing that the user writes.
enum class Recipe : std::uint8_t {
  // In the environment.
  Connections,
  CopyConnections,
  AsynchronousLaunches,
  EagerLoading,
  GrowingSegments,
  // Beside a call, or where its stream is made.
  NewStream,
  NewEvent,
  NewEventPair,
  SetPerStream,
  GraphBranch,
  GraphJoin,
  NamesPerGraph,
  RoundsInGraph,
  ForTheirLoop,
  KeepWait,
  KeepWaitForTransfer,
  Record,
  Wait,
  SyncStream,
  SyncDevice,
  SyncEvent,
  SwapEvents,
  NonBlocking,
  RaisePriority,
  LowerPriority,
  UseStream,
  ThreadStream,
  OneContext,
  Capture,
  CaptureBranches,
  LaunchGraph,
  ArgumentInMemory,
  UpdateArgument,
  NewLanes,
  ForkLanes,
  JoinLanes,
  BeforeTheirLoop,
  AfterTheirLoop,
  ResultOfRoundBefore,
  BeforeFirstLaunch,
  Prefetch,
  ReadMostly,
  WaitForWorkers,
  // In place of a call.
  IssueKernel,
  IssueUpload,
  IssueDownload,
  IssueDeviceCopy,
  IssueMemset,
  IssueToSymbol,
  IssueFromSymbol,
  IssueOther,
  IssueRecord,
  IssueWait,
  IssueSync,
  SecondBuffer,
  WithSecondBuffer,
  SecondSource,
  PinSource,
  PinTarget,
  PinnedDownload,
  PinnedDownloadAsync,
  RemoveSync,
  RemoveEventSync,
  RemoveWait,
  DeferRead,
  UnblockUpload,
  ResultSlots,
  UnblockDownload,
  BlockInsteadOfPolling,
  AllocateDevice,
  AllocatePinned,
  AllocateManaged,
  Register,
  CallOnce,
  RemoveAllocation,
  RemoveFree,
  SeveralAtOnce,
  KeepPool,
  LoadEarly,
  PackingBuffer,
  PackPiece,
  MergeUploads,
  MergeDownloads,
  MergeDeviceCopies,
  IssueKernelOfItem,
  IntoChunks,
  Chunks,
  ChunksThenDownloads,
  SecondTarget,
  UploadIfChanged,
  DownloadIfNeeded,
  KeptBuffer,
  UploadFromKept,
  KeepResult,
  OnlyLastSync,
  EveryNth,
  EveryNthAhead,
  KeptGraph,
  UpdateGraph,
  HandOver,
  BreadthFirst,
  MoveLater,
  // For communication.
  BucketTensors,
  GroupCalls,
  AsyncCollective,
  CollectiveOnStream,
  AwaitCollective,
  NoGradientSync,
  PrefetchBackward,
  PrefetchForward,
  PrefetchNextModule,
  LaunchInterior,
  LaunchEdges,
  JoinInterior,
  EdgesThenInterior,
  LeaveSms,
  SpareFromCopies,
  // For host code.
  Workers,
  PinBatches,
  MultiplyWorkers,
  PrefetchMore,
  KeepWorkers,
  CheaperItems,
  FreezeHeap,
  MoveToProcess,
  RemoveSleep,
  LogRarely,
  NewSaver,
  SaveInBackground,
  CompileForAnyShape,
  ReadArrayLater,
  FusedOptimizer,
  ForeachOptimizer,
  StaticCacheInGenerate,
  StaticCache,
  CompileModel,
  CompileWithGraphs,
  SpeedUp,
  // In place of an operator that waits, in the order of HiddenSync.
  FillScalar,
  FillElements,
  IndicesOnGpu,
  WhereForMask,
  WhereForBranch,
  OutputSize,
  CountByScatter,
  UncheckedLinalg,
};
inline constexpr std::size_t kRecipes = static_cast<std::size_t>(Recipe::UncheckedLinalg) + 1;

/// Where it goes. The last four are by the change's call: `Ahead` is once before the loop, but for that call.
enum class Where : std::uint8_t { Environment, Once, Ahead, Before, Instead, After };

// A change's stream is one that a fix adds, or one of these.
inline constexpr std::string_view kOwnStream = "(own)", kLegacyStream = "(legacy)", kOtherStream = "other";
/// That of a record, wait or sync, which in a framework need not be the current one.
inline constexpr std::string_view kNamedStream = "stream";

/// What a verb has done, in the terms of the source. Snippets are made of nothing else.
struct Change {
  Recipe recipe = Recipe::RemoveSync;
  Where where = Where::Instead;
  Caller caller;
  CallId call = kNone;
  SiteKey site = 0;
  const model::Frame* frame = nullptr;  // Its line, where that is not the call's.
  std::string_view stream = kOwnStream;
  std::string_view event;
  StreamId subject = kNone;     // The recorded stream that `other` or a stream's new property is about.
  CallId subject_call = kNone;  // The nearest call that issues to `other`.
  CallId other_call = kNone;    // Where a capture ends, or a call moves to.
  bool in_graph = false;        // The call launches a graph, and the change is to that graph's capture.
  bool doubled = false;         // It takes two buffers in turn.
  bool blocking = false;        // The stream that it makes is a blocking one.
  bool last_time_only = false;  // Of the site's calls, it is for those whose result the host needs.
  int number = 0;               // A priority, a count, a period, or an argument's place.

  auto key() const {
    return std::tuple(recipe, where, site, stream, event, doubled, in_graph, last_time_only,
                      recipe == Recipe::ArgumentInMemory ? number : 0);
  }
};

}  // namespace whywait::analysis
