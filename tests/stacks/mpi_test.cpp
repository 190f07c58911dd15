#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>

#include "tests/stacks/programs/guest.hpp"
#include "tests/stacks/shell.hpp"

namespace whywait::stacks_test {
namespace {

using testing::HasSubstr;
using testing::MatchesRegex;

struct Implementation {
  std::string directory;  // Of its commands; empty for PATH.
  std::string launch_options;

  bool present() const { return works(command("mpicc -show") + " && " + command("mpiexec --version")); }
  std::string command(const std::string& line) const {
    return "MPICH_CC=cc timeout 120 " + (directory.empty() ? "" : quoted(directory)) + line;
  }
  std::string on_two_ranks(const std::string& program) const {
    return output_of(command("mpiexec -n 2 " + launch_options + " " + program));
  }
  std::string build_and_run(const std::string& compiler, const std::string& source) const {
    const std::string program = kBuilt + "/exchange." + std::to_string(getpid());
    std::string output = output_of(command(compiler + " " + quoted(kPrograms + "/" + source) + " " + quoted(kGuest) +
                                           " -Wl,-rpath," + quoted(kBuilt) + " -o " + quoted(program)));
    if (!output.ends_with("[failed]")) output = on_two_ranks(quoted(program));
    std::filesystem::remove(program);
    return output;
  }
};

const Implementation kOpenMpi{"", "--allow-run-as-root --oversubscribe --mca btl self,vader --mca pml ob1"};
const Implementation kMpich{variable("WHYWAIT_TEST_MPICH") + "/bin/", "-launcher fork -genv UCX_TLS self,sm"};
const std::string kMpichLinking = "-Wl,--allow-shlib-undefined -Wl,-rpath," + quoted(kMpich.directory + "../lib");

void expect_exchange_timed(const Implementation& mpi, const std::string& options) {
  // Rank 1 sleeps for 50 ms once this rank's message has reached it.
  const std::string output = mpi.build_and_run("mpicc " + options, "exchange.c");
  const std::string numbers = " [0-9]+ [1-9][0-9]*\n";
  EXPECT_THAT(output, MatchesRegex("got 11 21 tag 8 bad rank\nMPI_Barrier" + numbers + "MPI_Isend" + numbers +
                                   "MPI_Wait" + numbers + "MPI_Sendrecv [0-9]{7,} [1-9][0-9]*\nMPI_Send" + numbers));
}

void expect_messages_followed(const Implementation& mpi, const std::string& options) {
  EXPECT_EQ(mpi.build_and_run("mpicc " + options, "messages.c"), R"(collectives
allreduce A 0/2 - - 0 8 MPI_Allreduce MPI_Allreduce
allgather A 0/2 - - 1 4 MPI_Allgather MPI_Allgather
gather A 0/2 0 - 2 12 MPI_Gather MPI_Gather
scatter A 0/2 0 - 3 8 MPI_Scatter MPI_Scatter
broadcast A 0/2 1 - 4 20 MPI_Ibcast MPI_Wait
requests
send A 0/2 1 5 0 4 MPI_Sendrecv MPI_Sendrecv
receive A 0/2 1 5 0 8 MPI_Sendrecv MPI_Sendrecv
send A 0/2 1 5 1 12 MPI_Startall MPI_Waitall
receive A 0/2 1 5 1 12 MPI_Startall MPI_Waitall
send A 0/2 1 5 2 12 MPI_Startall MPI_Waitany
receive A 0/2 1 5 2 12 MPI_Start MPI_Waitsome
300 of 300 end in MPI_Waitall
communicators
barrier B 0/2 - - 0 - MPI_Barrier MPI_Barrier
barrier C 0/2 - - 0 - MPI_Barrier MPI_Barrier
barrier D 0/2 - - 0 - MPI_Barrier MPI_Barrier
barrier E 1/2 - - 0 - MPI_Barrier MPI_Barrier
barrier F 0/2 - - 0 - MPI_Barrier MPI_Barrier
barrier G 0/2 - - 0 - MPI_Barrier MPI_Barrier
barrier C 0/2 - - 1 - MPI_Barrier MPI_Barrier
the ranks agree
wildcards
send H 0/2 1 6 0 4 MPI_Sendrecv MPI_Sendrecv
receive H 0/2 - - - 4 MPI_Sendrecv MPI_Sendrecv
send H 0/2 1 6 1 4 MPI_Sendrecv MPI_Sendrecv
receive H 0/2 1 6 - 4 MPI_Sendrecv MPI_Sendrecv
send I 0/2 1 6 0 4 MPI_Sendrecv MPI_Sendrecv
receive I 0/2 1 6 - 4 MPI_Sendrecv MPI_Sendrecv
polls
MPI_Irecv MPI_Test MPI_Test MPI_Send MPI_Wait MPI_Win_fence MPI_Put MPI_Win_fence
)");
}

class Mpi : public testing::Test {
  void SetUp() override {
    if (STACKS_SANITIZED) GTEST_SKIP() << "a sanitized library cannot be loaded into a plain program";
  }
};

TEST_F(Mpi, TimesOpenMpiBoundLazily) {
  if (!works("ompi_info --version") || !kOpenMpi.present()) GTEST_SKIP() << "Open MPI is not on PATH";
  expect_exchange_timed(kOpenMpi, "-no-pie -Wl,-z,lazy");
}

TEST_F(Mpi, TimesOpenMpiThroughReadOnlySlots) {
  if (!works("ompi_info --version") || !kOpenMpi.present()) GTEST_SKIP() << "Open MPI is not on PATH";
  expect_exchange_timed(kOpenMpi, "-fno-plt -Wl,-z,now,-z,relro");
}

TEST_F(Mpi, TimesFortranOnceUnderTheCName) {
  if (!works("ompi_info --version && mpifort --version")) GTEST_SKIP() << "Open MPI's mpifort is not on PATH";
  // The ranks' line ends may interleave.
  const std::string line = "MPI_Allreduce [0-9]+ [1-9][0-9]*\n+";
  EXPECT_THAT(kOpenMpi.build_and_run("mpifort", "exchange.f90"), MatchesRegex(line + line));
}

TEST_F(Mpi, FollowsOpenMpisMessages) {
  if (!works("ompi_info --version") || !kOpenMpi.present()) GTEST_SKIP() << "Open MPI is not on PATH";
  expect_messages_followed(kOpenMpi, "");
}

TEST_F(Mpi, FollowsMpichsMessages) {
  if (variable("WHYWAIT_TEST_MPICH").empty()) GTEST_SKIP() << "$WHYWAIT_TEST_MPICH is not set";
  expect_messages_followed(kMpich, kMpichLinking);
}

TEST_F(Mpi, TimesMpich) {
  if (variable("WHYWAIT_TEST_MPICH").empty()) GTEST_SKIP() << "$WHYWAIT_TEST_MPICH is not set";
  expect_exchange_timed(kMpich, kMpichLinking);
}

TEST_F(Mpi, TimesMpi4pyLoadedLaterAtItsPythonLine) {
  if (variable("WHYWAIT_TEST_MPICH").empty()) GTEST_SKIP() << "$WHYWAIT_TEST_MPICH is not set";
  const std::string script = kPrograms + "/exchange.py";
  EXPECT_THAT(kMpich.on_two_ranks(quoted(kMpich.directory + "python") + " " + quoted(script) + " " + quoted(kGuest)),
              HasSubstr("got 41 MPI_Sendrecv P 14 <module> " + script + "\n"));
}

TEST(WithoutMpi, NothingIsLoadedOrRecorded) {
  guest_start();
  guest_tick();
  EXPECT_STREQ(guest_mpi_calls(), "");
  EXPECT_THAT(output_of("cat /proc/" + std::to_string(getpid()) + "/maps"), testing::Not(HasSubstr("libmpi")));
}

}  // namespace
}  // namespace whywait::stacks_test
