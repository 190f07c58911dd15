#pragma once

#include <array>

namespace whywait::mpi {

/// The calls that are timed, in sorted order: those that can block, and those that hand a buffer over, since a sync
/// just before one is needed. MPI_Test and its kin are left out because programs spin on them.
inline constexpr std::array kFunctions{
    // clang-format off
    "MPI_Accumulate", "MPI_Allgather", "MPI_Allgatherv", "MPI_Allreduce", "MPI_Alltoall", "MPI_Alltoallv",
    "MPI_Alltoallw", "MPI_Barrier", "MPI_Bcast", "MPI_Bsend", "MPI_Exscan", "MPI_File_read", "MPI_File_read_all",
    "MPI_File_read_at", "MPI_File_read_at_all", "MPI_File_write", "MPI_File_write_all", "MPI_File_write_at",
    "MPI_File_write_at_all", "MPI_Gather", "MPI_Gatherv", "MPI_Get", "MPI_Iallgather", "MPI_Iallreduce",
    "MPI_Ialltoall", "MPI_Ialltoallv", "MPI_Ibcast", "MPI_Irecv", "MPI_Ireduce", "MPI_Isend", "MPI_Issend",
    "MPI_Mprobe", "MPI_Mrecv", "MPI_Neighbor_allgather", "MPI_Neighbor_allgatherv", "MPI_Neighbor_alltoall",
    "MPI_Neighbor_alltoallv", "MPI_Neighbor_alltoallw", "MPI_Probe", "MPI_Put", "MPI_Recv", "MPI_Reduce",
    "MPI_Reduce_scatter", "MPI_Reduce_scatter_block", "MPI_Rsend", "MPI_Scan", "MPI_Scatter", "MPI_Scatterv",
    "MPI_Send", "MPI_Sendrecv", "MPI_Sendrecv_replace", "MPI_Ssend", "MPI_Start", "MPI_Startall", "MPI_Wait",
    "MPI_Waitall", "MPI_Waitany", "MPI_Waitsome", "MPI_Win_complete", "MPI_Win_fence", "MPI_Win_flush",
    "MPI_Win_flush_all", "MPI_Win_lock", "MPI_Win_start", "MPI_Win_unlock", "MPI_Win_unlock_all", "MPI_Win_wait",
    // clang-format on
};

}  // namespace whywait::mpi
