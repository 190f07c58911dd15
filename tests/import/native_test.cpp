#include "analyzer/model/text.hpp"
#include "tests/import/support.hpp"

namespace whywait::import::test {
namespace {

class Native : public TraceTest {
 protected:
  /// The stack that each of a series of launches of one kernel ends up with, as "1", "2" or "-".
  std::string stacks_after_borrowing(std::string_view sampled) const {
    std::string rows = "DELETE FROM calls; DELETE FROM kernels;";
    for (std::size_t at = 0; at < sampled.size(); ++at) {
      const bool other_stream = sampled[at] == 'o';
      rows += format(
          "INSERT INTO calls (start_ns, duration_ns, thread, api, correlation, stack) VALUES ({0}00, 9, 1, 4, {0}, "
          "{1});"
          "INSERT INTO kernels (start_ns, duration_ns, stream, correlation, launch) VALUES ({0}50, 9, {2}, {0}, 1);",
          at + 10, sampled[at] == '-' || other_stream ? "NULL" : std::string(1, sampled[at]), other_stream ? 1 : 2);
    }
    const Process process = read_one(native(rows));
    std::string result;
    for (const CallId call : process.calls.ids()) {
      const std::size_t frames = stack_lines(process, call).size();
      result += frames == 0 ? '-' : frames == 3 ? '1' : '2';
      EXPECT_EQ((process.calls.flags[call] & model::kBorrowedStack) != 0, frames != 0 && sampled[call.row()] == '-');
    }
    return result;
  }

  /// Nodes 1, 2 and 3 run kernels, in that order; 4 is empty and 5 is a host function.
  std::vector<model::GraphNode> graph(const std::string& edges) const {
    return read_one(native(R"(
        INSERT INTO calls (start_ns, duration_ns, thread, api, correlation, stream) VALUES (4000, 9, 1, 6, 9, 1);
        INSERT INTO kernels (start_ns, duration_ns, stream, correlation, graph_node, launch)
          SELECT 5000 + column1, 1, 2, 9, column1, 1 FROM (VALUES (1), (2), (3));
        INSERT INTO graph_nodes (id, kind) VALUES (1, 1), (2, 1), (3, 1), (4, 6), (5, 4);
        INSERT INTO graph_edges (source, target, programmatic) VALUES )" +
                           edges))
        .graph_nodes;
  }
};

TEST_F(Native, ReadsIdentityChannelsAndOverheads) {
  const Process process = read_one(native("INSERT INTO process VALUES ('rank', 0), ('world_size', 2), ('label', 'a')"));
  EXPECT_EQ(process.identity.command, "./app");
  EXPECT_EQ(process.identity.label, "a");
  EXPECT_EQ(process.identity.rank, 0);
  EXPECT_EQ(process.origin_ns, 1700000000000000000);
  EXPECT_EQ(process.settings.at("CUDA_DEVICE_MAX_CONNECTIONS"), "1");
  EXPECT_EQ(process.streams[StreamId(1)].priority, -5);
  EXPECT_THAT(process.captures, ElementsAre(model::Interval{0, 9000}));
  EXPECT_THAT(process.ops.channel, ::testing::UnorderedElementsAre(0, 1)) << "channel 3 of two types is two channels";
  ASSERT_EQ(process.overheads.size(), 1) << "the writer thread's own is left out";
  EXPECT_EQ(process.overheads[0].kind, model::OverheadKind::ModuleLoad);
}

TEST_F(Native, ExpandsResolvedLines) {
  const Process process = read_one(native());
  EXPECT_THAT(stack_lines(process, CallId(3)), ElementsAre("inlined app.h:3", "main app.cu:40", "train train.py:12"));
  const model::Frame bare = process.stacks[process.calls.stack[CallId(4)]].at(0);
  EXPECT_EQ(bare.offset, 8192);
  EXPECT_EQ(process.modules.at(bare.module).build_id, "abcd");
}

TEST_F(Native, LendsAStackOnlyWhereSamplesAgree) {
  EXPECT_EQ(stacks_after_borrowing("1--1-"), "11111");
  EXPECT_EQ(stacks_after_borrowing("1--2-2"), "1--222");
  EXPECT_EQ(stacks_after_borrowing("-1o-"), "-1-1");
  EXPECT_EQ(stacks_after_borrowing("1-9-"), "1---") << "stack 9 has no frames";
}

TEST_F(Native, LooksThroughGraphNodesThatRunNothing) {
  const auto joined = graph("(1, 4, 0), (2, 4, 0), (4, 3, 0), (1, 2, 1)");
  EXPECT_THAT(joined.at(2).predecessors, ElementsAre(0, 1));
  EXPECT_TRUE(joined[2].edges_known && joined[0].edges_known);
  EXPECT_TRUE(joined[1].programmatic);

  const auto behind_host = graph("(1, 5, 0), (5, 2, 0)");
  EXPECT_THAT(behind_host.at(1).predecessors, ElementsAre(0));
  EXPECT_FALSE(behind_host[1].edges_known);

  const auto cyclic = graph("(1, 2, 0), (2, 4, 0), (4, 1, 0), (4, 4, 0)");
  EXPECT_THAT(cyclic.at(0).predecessors, IsEmpty());
  EXPECT_FALSE(cyclic[0].edges_known);
}

TEST_F(Native, LooksThroughChildGraphsAndBodiesThatDidNotRun) {
  const std::string child =
      "; INSERT INTO graph_nodes (id, kind) VALUES (6, 5); UPDATE graph_nodes SET parent = 6 WHERE id = ";
  const auto nested = graph("(1, 2, 0), (2, 6, 0), (6, 3, 0)" + child + "2");
  EXPECT_THAT(nested.at(2).predecessors, ElementsAre(1));
  EXPECT_TRUE(nested[2].edges_known);
  EXPECT_FALSE(graph("(1, 6, 0), (6, 3, 0)" + child + "0").at(2).edges_known) << "its inner nodes are not listed";

  const auto misnumbered = graph("(1, 3, 0), (3, 6, 0), (6, 2, 0)" + child + "3");
  EXPECT_FALSE(misnumbered.at(1).edges_known || misnumbered.at(2).edges_known);

  const auto skipped = graph(
      "(1, 7, 0), (7, 6, 0), (6, 2, 0); INSERT INTO graph_nodes (id, kind, parent) VALUES (6, 11, NULL), (7, 1, 6)");
  EXPECT_THAT(skipped.at(1).predecessors, ElementsAre(0));
  EXPECT_TRUE(skipped[1].edges_known);
}

TEST_F(Native, AGreenContextsStreamHasWhatWasSaidOfItUnderItsParent) {
  const Process process = read_one(native(R"(
      INSERT INTO contexts (id, device, parent, sm_count) VALUES (50, 0, NULL, NULL), (51, 0, 50, 56);
      INSERT INTO streams (id, context, device, number, kind, priority) VALUES (70, 50, 0, 915, 2, -3), (71, 51, 0, 915, 0, NULL);
      INSERT INTO kernels (start_ns, duration_ns, stream, launch) VALUES (5000, 9, 71, 1))"));
  const auto is_it = [](const model::Stream& stream) { return stream.id == 915; };
  ASSERT_EQ(std::count_if(process.streams.begin(), process.streams.end(), is_it), 1);
  const model::Stream& stream = *std::find_if(process.streams.begin(), process.streams.end(), is_it);
  EXPECT_EQ(stream.kind, model::StreamKind::NonBlocking);
  EXPECT_EQ(stream.priority, -3);
  EXPECT_EQ(stream.sm_count, 56);
}

TEST_F(Native, CutsMpiCallsAroundCudaCalls) {
  const Process process =
      read_one(native(R"(INSERT INTO calls (start_ns, duration_ns, thread, api, result, flags) VALUES
      (4000, 1000, 1, 7, 0, 0), (4000, 100, 1, 8, 600, 0), (4500, 100, 1, 8, 0, 0), (6000, 10, 1, 4, 0, 1))"));
  const Lines calls = call_lines(process);
  EXPECT_THAT(
      Lines(calls.begin() + 5, calls.end()),
      ElementsAre("cudaEventQuery 4000-4100 not-ready in-mpi", "MPI_Sendrecv 4100-4500",
                  "cudaEventQuery 4500-4600 in-mpi", "MPI_Sendrecv 4600-5000", "cudaLaunchKernel 6000-6010 captured"));
}

TEST_F(Native, EndsUnfinishedWorkWithTheTrace) {
  const Process process = read_one(native(R"(
      UPDATE process SET value = 'recording' WHERE key = 'state'; UPDATE captures SET end_ns = NULL;
      UPDATE kernels SET duration_ns = NULL; UPDATE calls SET duration_ns = NULL WHERE api = 5;
      UPDATE copies SET start_ns = NULL, duration_ns = NULL)"));
  EXPECT_THAT(operation_lines(process), ElementsAre("scale(float*) 2100-9000 s14 @700", "h2d 9000-9000 s13 @100"));
  EXPECT_THAT(process.ops.flags, ::testing::Each(model::kUnfinished));
  EXPECT_EQ(call_lines(process).back(), "cudaStreamSynchronize 900-9000 s14 never-returned");
  EXPECT_THAT(process.captures, ElementsAre(model::Interval{0, 9000}));
  EXPECT_FALSE(process.complete);
  EXPECT_THAT(process.warnings, ElementsAre(HasSubstr("was not closed")));
}

TEST_F(Native, TheFirstUnfinishedKernelHasRunSinceItsStreamWasFree) {
  const Process process = read_one(native(R"(
      INSERT INTO calls (start_ns, duration_ns, thread, api, correlation) VALUES (5000, 9, 1, 4, 7), (5100, 9, 1, 4, 8);
      INSERT INTO kernels (stream, correlation, launch) VALUES (2, 8, 1), (2, 7, 1))"));
  EXPECT_THAT(operation_lines(process),
              ::testing::IsSupersetOf({"scale(float*) 5009-9000 s14 @5000", "scale(float*) 9000-9000 s14 @5100"}));
}

TEST_F(Native, EndsUnfinishedWorkWhenItsStreamMovesOn) {
  const Process process = read_one(native(R"(UPDATE kernels SET duration_ns = NULL;
      INSERT INTO calls (start_ns, duration_ns, thread, api, correlation) VALUES (3200, 9, 1, 4, 7), (3300, 9, 1, 4, 8), (3400, 9, 1, 4, 9);
      INSERT INTO kernels (start_ns, duration_ns, stream, correlation, launch) VALUES
        (6000, 9, 2, 9, 1), (NULL, NULL, 2, 7, 1), (5000, 9, 2, 8, 1))"));
  EXPECT_THAT(
      operation_lines(process),
      ElementsAre("h2d 1000-2000 s13 @100", "scale(float*) 2100-5000 s14 @700", "scale(float*) 5000-5000 s14 @3200",
                  "scale(float*) 5000-5009 s14 @3300", "scale(float*) 6000-6009 s14 @3400"));
}

TEST_F(Native, LeavesOutStreamsThatNothingNames) {
  EXPECT_EQ(read_one(native("INSERT INTO streams (id, context, device, number) VALUES (3, 1, 0, 8)")).streams.size(),
            2);
}

TEST_F(Native, CutsACaptureThatStartsBeforeMomentZero) {
  EXPECT_THAT(read_one(native("UPDATE captures SET start_ns = -1")).captures, ElementsAre(model::Interval{0, 9000}));
}

TEST_F(Native, GivesAContextsStreamOnlyToADeviceSync) {
  const Process process = read_one(native(R"(UPDATE syncs SET stream = NULL;
      INSERT INTO apis (id, name) VALUES (9, 'cuCtxSynchronize');
      INSERT INTO calls (start_ns, duration_ns, thread, api, context) VALUES (4000, 9, 1, 9, 1))"));
  EXPECT_THAT(call_lines(process),
              ::testing::IsSupersetOf({"cudaStreamSynchronize 900-3100", "cuCtxSynchronize 4000-4009 s13"}));
}

TEST_F(Native, TellsOfLossesAndNotices) {
  const Process process = read_one(native(R"(
      INSERT INTO losses (records, reason) VALUES (1000, 'dropped'), (24, 'dropped'), (1, 'backlog');
      INSERT INTO notices (message, incomplete) VALUES ('The disk is full.', 1))"));
  EXPECT_FALSE(process.complete);
  EXPECT_EQ(process.lost_records, 1025);
  EXPECT_THAT(process.warnings, ElementsAre("The disk is full.", HasSubstr("1 record"), HasSubstr("1,024 records")));
  EXPECT_TRUE(read_one(native("INSERT INTO notices (message, incomplete) VALUES ('A remark.', 0)")).complete);
}

TEST_F(Native, TakesOnlyAPlausibleProbe) {
  const std::string probe = R"(UPDATE devices SET probe = '{"format": 1, "abilities": {"pinned_h2d": 5e10,
      "pinned_d2h": 4e10, "pageable_h2d": 9e9, "pageable_d2h": 8e9, "two_way_h2d": 3e10, "two_way_d2h": 2e10,
      "copy_latency_ns": 2000, "directions_overlap": true, "copies_in_issue_order": false, "priority_helps": true,
      "independent_streams": 8, "more": []}, "tracer_cost": {"launch_ns": 700, "copy_ns": 1, "event_ns": 2,
      "sync_ns": 3, "graph_launch_node_ns": 4, "device_kernel_ns": 5, "device_copy_ns": 6, "device_graph_node_ns": 7}}')";
  const Process process = read_one(native(probe));
  EXPECT_EQ(process.devices[0].measured.value().two_way_d2h, 2e10);
  EXPECT_EQ(process.tracer_cost.value().launch_ns, 700);

  const Process implausible = read_one(native(replaced(probe, "5e10", "0")));
  EXPECT_FALSE(implausible.devices[0].measured);
  EXPECT_TRUE(implausible.tracer_cost);
  EXPECT_FALSE(read_one(native("UPDATE devices SET probe = '[{'")).tracer_cost);
}

TEST_F(Native, RefusesByCause) {
  EXPECT_THAT(refusal(native("PRAGMA user_version = 99")), HasSubstr("trace format 99"));
  EXPECT_THAT(refusal(native("DROP TABLE copies")), HasSubstr("without its table copies"));
  const std::string empty = native(
      "DELETE FROM kernels; DELETE FROM copies; INSERT INTO notices (message) VALUES ('Another profiler is "
      "attached.')");
  EXPECT_THROW(read_trace(empty), NoGpuActivity);
  EXPECT_THAT(refusal(empty), HasSubstr("recorded. Another profiler is attached."));
}

}  // namespace
}  // namespace whywait::import::test
