"""What the recorder writes to the table `messages`. tests/stacks has the many ways of MPI."""

from harness import *

ALL_REDUCE, ALL_GATHER, BARRIER, SEND, RECEIVE = 1, 2, 5, 10, 11
MESSAGES = "SELECT pattern, communicator, ranks, rank, peer, sequence, bytes FROM messages ORDER BY time_ns"


class Nccl(RecorderTest):
    program = STANDIN / "standin_nccl"

    def setUp(self):
        super().setUp()
        if reason := self.run_program("", how={}).out:
            self.skipTest(reason)

    def test_collectives_are_counted_by_communicator_and_the_rest_by_peer_and_way(self):
        trace = self.record("init join 7 4 1 join 8 2 0 ncclAllReduce 7 64 ncclAllReduce 8 16 ncclSend 7 8 2 ncclSend 7 8 3 "
                            "ncclRecv 7 8 2 ncclSend 7 4 2 ncclAllGather 7 32")
        self.assertEqual(trace.rows(MESSAGES), [
            (ALL_REDUCE, 7, 4, 1, None, 0, 64), (ALL_REDUCE, 8, 2, 0, None, 0, 16), (SEND, 7, 4, 1, 2, 0, 8),
            (SEND, 7, 4, 1, 3, 0, 8), (RECEIVE, 7, 4, 1, 2, 0, 8), (SEND, 7, 4, 1, 2, 1, 4), (ALL_GATHER, 7, 4, 1, None, 1, 32)])
        self.assertEqual(trace.count("nvtx_ranges WHERE name = 'ncclCommInitRank' AND duration_ns IS NOT NULL"), 2)

    def test_counting_goes_on_outside_the_window(self):
        trace = self.record("init join 7 4 1 ncclAllReduce 7 1 call cuProfilerStart ncclAllReduce 7 2", WHYWAIT_PROFILER_API=1)
        self.assertEqual(trace.rows(MESSAGES), [(ALL_REDUCE, 7, 4, 1, None, 1, 2)])

    def test_two_ranks_in_one_process_have_no_rank_or_sequence_until_their_communicator_goes(self):
        trace = self.record("init join 7 2 0 join 7 2 1 ncclAllReduce 7 8 ncclCommDestroy 7 0 join 7 3 2 ncclAllReduce 7 8")
        self.assertEqual(trace.rows(MESSAGES), [(ALL_REDUCE, 7, 2, None, None, None, 8), (ALL_REDUCE, 7, 3, 2, None, 0, 8)])

    def test_nothing_is_read_past_a_payloads_end_or_from_another_library(self):
        trace = self.record("init cut ncclSend 7 8 2 domain other ncclAllReduce 7 8")
        self.assertEqual(trace.rows("SELECT pattern, communicator, peer, bytes FROM messages"), [(SEND, 7, None, None)])


@unsanitized
@unittest.skipUnless(shutil.which("ompi_info") and shutil.which("mpicc"), "Open MPI is not on PATH")
class Mpi(RecorderTest):
    def test_a_failed_test_that_no_call_follows_is_recorded(self):
        (self.directory / "last.c").write_text("""#include <mpi.h>
void standin_init(void);
int main(void) {
  int found = 0;
  MPI_Init(0, 0);
  standin_init();
  MPI_Iprobe(0, 9, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  return MPI_Finalize();
}
""")
        subprocess.run(["mpicc", "last.c", STANDIN / "libcuda.so.1", "-o", "last"], cwd=self.directory, check=True)
        self.run_program(["./last"], OMPI_MCA_ess_singleton_isolated=1, OMPI_MCA_btl="self", OMPI_MCA_pml="ob1")
        self.assertEqual(self.whole_trace().rows("SELECT name, result FROM api_calls"), [("MPI_Iprobe", 600)])

    def test_a_message_names_the_calls_that_began_and_completed_it(self):
        (self.directory / "alone.c").write_text("""#include <mpi.h>
void standin_init(void);
int main(void) {
  int in = 0, out = 0, found = 0;
  MPI_Request request;
  MPI_Init(0, 0);
  standin_init();
  MPI_Irecv(&in, 1, MPI_INT, 0, 9, MPI_COMM_WORLD, &request);
  MPI_Test(&request, &found, MPI_STATUS_IGNORE);
  MPI_Send(&out, 1, MPI_INT, 0, 9, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
""")
        subprocess.run(["mpicc", "alone.c", STANDIN / "libcuda.so.1", "-o", "alone"], cwd=self.directory, check=True)
        self.run_program(["./alone"], OMPI_MCA_ess_singleton_isolated=1, OMPI_MCA_btl="self", OMPI_MCA_pml="ob1")
        trace = self.whole_trace()
        self.assertEqual(
            trace.rows("SELECT pattern, ranks, rank, peer, tag, sequence, bytes, a.name, b.name FROM messages "
                       "JOIN api_calls a ON a.start_ns = time_ns JOIN api_calls b ON b.end_ns = done_ns ORDER BY time_ns"),
            [(RECEIVE, 1, 0, 0, 9, 0, 4, "MPI_Irecv", "MPI_Wait"), (SEND, 1, 0, 0, 9, 0, 4, "MPI_Send", "MPI_Send"),
             (BARRIER, 1, 0, None, None, 0, None, "MPI_Barrier", "MPI_Barrier")])
        self.assertEqual(trace.rows("SELECT name, result FROM api_calls WHERE result"), [("MPI_Test", 600)])
