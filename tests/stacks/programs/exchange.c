// Two ranks exchange through the longest MPI signature. Rank 1 is 50 ms late.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

void guest_start(void);
const char* guest_mpi_calls(void);

int main(int argc, char** argv) {
  int rank = 0;
  int received[2] = {0, 0};
  MPI_Status status;
  MPI_Request request;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);  // Bound by the time of hooking, unlike the others.
  guest_start();

  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) {
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    usleep(50000);
  } else {
    MPI_Isend(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  const int sent[2] = {10 + rank, 20 + rank};
  MPI_Sendrecv(sent, 2, MPI_INT, 1 - rank, 7 + rank, received, 2, MPI_INT, 1 - rank, 8 - rank, MPI_COMM_WORLD, &status);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  int error = 0;
  MPI_Error_class(MPI_Send(sent, 1, MPI_INT, 99, 0, MPI_COMM_WORLD), &error);
  if (rank == 0) {
    printf("got %d %d tag %d %s\n%s", received[0], received[1], status.MPI_TAG,
           error == MPI_ERR_RANK ? "bad rank" : "?", guest_mpi_calls());
  }
  return MPI_Finalize();
}
