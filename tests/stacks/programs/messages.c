// Two ranks exchange in many ways. Rank 0 prints its messages, with a letter for each communicator.
#include <mpi.h>
#include <stdio.h>
#include <string.h>

void guest_start(void);
void guest_pass_time(unsigned nanoseconds);
const char* guest_mpi_calls(void);
const char* guest_mpi_messages(void);

enum { kMany = 300, kMostCommunicators = 26 };

static int rank, other, in[kMany], out[kMany];
static unsigned long long communicators[kMostCommunicators];  // In the order of their first messages.

static void expect(int holds, const char* what) {
  if (!holds) printf("rank %d: wrong %s\n", rank, what);
}

static void show(const char* title) {
  char pattern[20], rest[100];
  unsigned long long id = 0;
  int length = 0;
  if (rank == 0) puts(title);
  for (const char* line = guest_mpi_messages(); sscanf(line, "%19s %llu %99[^\n]%n", pattern, &id, rest, &length) == 3;
       line += length) {
    int at = 0;
    while (communicators[at] != 0 && communicators[at] != id) ++at;
    communicators[at] = id;
    if (rank == 0) printf("%s %c %s\n", pattern, 'A' + at, rest);
  }
}

static void swap(MPI_Comm communicator, int source, int tag) {
  MPI_Sendrecv(out, 1, MPI_INT, other, 6, in, 1, MPI_INT, source, tag, communicator, MPI_STATUS_IGNORE);
}

// The counts and types that MPI_IN_PLACE makes meaningless would end the program if anyone asked about them.
static void collectives(void) {
  int values[6] = {1 + rank, 1 + rank};
  MPI_Request request;
  MPI_Allreduce(MPI_IN_PLACE, values, 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  expect(values[1] == 3, "sum");
  MPI_Allgather(MPI_IN_PLACE, 9, MPI_DATATYPE_NULL, values, 1, MPI_INT, MPI_COMM_WORLD);
  if (rank == 0) {
    MPI_Gather(MPI_IN_PLACE, 9, MPI_DATATYPE_NULL, values, 3, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Scatter(values, 2, MPI_INT, MPI_IN_PLACE, 9, MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD);
  } else {
    MPI_Gather(values, 3, MPI_INT, NULL, 9, MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD);
    MPI_Scatter(NULL, 9, MPI_DATATYPE_NULL, values, 2, MPI_INT, 0, MPI_COMM_WORLD);
  }
  MPI_Ibcast(values, 5, MPI_INT, 1, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  show("collectives");
}

static void requests(void) {
  MPI_Request all[kMany];
  int count = 0, indices[2];
  MPI_Sendrecv(out, 1, MPI_INT, MPI_PROC_NULL, 5, in, 1, MPI_INT, MPI_PROC_NULL, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(out, 1, MPI_INT, other, 5, in, 2, MPI_INT, other, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Send_init(out, 3, MPI_INT, other, 5, MPI_COMM_WORLD, &all[0]);
  MPI_Recv_init(in, 3, MPI_INT, other, 5, MPI_COMM_WORLD, &all[1]);
  MPI_Startall(2, all);
  MPI_Waitall(2, all, MPI_STATUSES_IGNORE);
  MPI_Waitany(2, all, indices, MPI_STATUS_IGNORE);  // Neither is active.
  MPI_Start(&all[1]);
  MPI_Startall(1, all);
  MPI_Waitany(1, all, indices, MPI_STATUS_IGNORE);
  MPI_Waitsome(2, all, &count, indices, MPI_STATUSES_IGNORE);
  MPI_Request_free(&all[0]);
  MPI_Request_free(&all[1]);
  show("requests");

  for (int at = 0; at < kMany; ++at) MPI_Irecv(&in[at], 1, MPI_INT, other, at, MPI_COMM_WORLD, &all[at]);
  for (int at = 0; at < kMany; ++at) MPI_Send(&at, 1, MPI_INT, other, at, MPI_COMM_WORLD);
  MPI_Waitall(kMany, all, MPI_STATUSES_IGNORE);
  expect(in[kMany - 1] == kMany - 1, "last of many");
  count = 0;
  for (const char* text = guest_mpi_messages(); (text = strstr(text, "MPI_Irecv MPI_Waitall")) != NULL; ++text) ++count;
  if (rank == 0) printf("%d of %d end in MPI_Waitall\n", count, kMany);
}

static void make_communicators(void) {
  MPI_Comm made[5], alone, between;
  MPI_Request request;
  MPI_Comm_split(MPI_COMM_WORLD, rank == 1 ? 0 : MPI_UNDEFINED, 0, &alone);  // Rank 1 has one more than rank 0.
  MPI_Comm_dup(MPI_COMM_WORLD, &made[0]);
  MPI_Comm_dup(MPI_COMM_WORLD, &made[1]);
  MPI_Comm_idup(made[1], &made[2], &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &made[3]);
  MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){2}, (int[]){0}, 0, &made[4]);
  for (int at = 0; at < 5; ++at) MPI_Barrier(made[at]);
  MPI_Comm_free(&made[0]);
  MPI_Comm_dup(MPI_COMM_WORLD, &made[0]);  // The handle may be the old one.
  MPI_Barrier(made[0]);
  MPI_Barrier(made[1]);
  MPI_Comm_free(&made[0]);
  MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, other, 0, &between);
  MPI_Barrier(between);
  show("communicators");

  unsigned long long theirs[kMostCommunicators];
  MPI_Sendrecv(communicators, sizeof theirs, MPI_BYTE, other, 0, theirs, sizeof theirs, MPI_BYTE, other, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank == 0 && memcmp(communicators, theirs, sizeof theirs) == 0) puts("the ranks agree");
  guest_mpi_messages();
}

static void wildcards(void) {
  MPI_Comm with_any, with_cancel;
  MPI_Request request;
  MPI_Comm_dup(MPI_COMM_WORLD, &with_any);
  swap(with_any, MPI_ANY_SOURCE, MPI_ANY_TAG);
  swap(with_any, other, 6);
  MPI_Comm_dup(MPI_COMM_WORLD, &with_cancel);
  MPI_Irecv(in, 1, MPI_INT, other, 7, with_cancel, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  swap(with_cancel, other, 6);
  show("wildcards");
}

// Two runs of tests that fail, with a pause between them. Then a one-sided transfer.
static void polls(void) {
  MPI_Request request;
  MPI_Win window;
  int found = 0, length = 0, *shared = NULL;
  MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &shared, &window);
  guest_mpi_calls();
  MPI_Irecv(in, 1, MPI_INT, rank, 8, MPI_COMM_WORLD, &request);
  for (int test = 0; test < 200; ++test) {
    guest_pass_time(test == 100 ? 5000 : 100);
    MPI_Test(&request, &found, MPI_STATUS_IGNORE);
  }
  MPI_Send(out, 1, MPI_INT, rank, 8, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Win_fence(0, window);
  MPI_Put(&rank, 1, MPI_INT, other, 0, 1, MPI_INT, window);
  MPI_Win_fence(0, window);
  expect(*shared == other, "put");
  const char* separator = "polls\n";
  char name[40];
  for (const char* line = guest_mpi_calls(); rank == 0 && sscanf(line, "%39s %*s %*s%n", name, &length) == 1;
       line += length, separator = " ")
    printf("%s%s", separator, name);
  if (rank == 0) puts("");
  MPI_Win_free(&window);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  other = 1 - rank;
  guest_start();
  guest_pass_time(0);
  collectives();
  requests();
  make_communicators();
  wildcards();
  polls();
  return MPI_Finalize();
}
