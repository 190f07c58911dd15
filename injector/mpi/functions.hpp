#pragma once

#include <array>

#include "trace/messages.hpp"

/// The MPI functions that are wrapped, and where the standard puts the arguments that say what each does.
namespace whywait::mpi {

using trace::Pattern;

/// An argument's place, from 0.
using Place = std::int8_t;
inline constexpr Place kAbsent = -1;

/// A datatype follows each count.
struct Transfer {
  Pattern pattern = Pattern::None;
  Place communicator = kAbsent, count = kAbsent, peer = kAbsent, tag = kAbsent;
  Place roots_count = kAbsent;  // Where `count` may be meaningless in the root.
};

enum class Role : std::uint8_t {
  Blocks,    // Its transfers, if any, are done when it returns.
  Begins,    // A request completes them.
  Prepares,  // A persistent request begins them, each time that it is started.
  Starts,
  Completes,
  Cancels,
  FreesRequest,
  MakesCommunicator,  // From the one that is its first argument.
  Duplicates,         // Likewise, with the same members.
  FreesCommunicator,
};

/// Which of its requests a call completes. The index or the count of indices follows the requests.
enum class Which : std::uint8_t { All, Any, Some };

struct Function {
  const char* name = nullptr;
  Role role = Role::Blocks;
  std::array<Transfer, 2> transfers{};
  Place request = kAbsent;  // In second place it is an array, and its length comes first.
  Which which = Which::All;
  Place found = kAbsent;         // Of a test: the flag or count that is zero while nothing is done.
  Place communicator = kAbsent;  // Where the handle lies that it makes or frees.
};

namespace table {

constexpr Transfer collective(Pattern pattern, Place communicator, Place count = kAbsent, Place root = kAbsent,
                              Place roots_count = kAbsent) {
  return {pattern, communicator, count, root, kAbsent, roots_count};
}
inline constexpr Transfer kSend{Pattern::Send, 5, 1, 3, 4}, kReceive{Pattern::Receive, 5, 1, 3, 4};
inline constexpr std::array<Transfer, 2> kSendReceive{{{Pattern::Send, 10, 1, 3, 4}, {Pattern::Receive, 10, 6, 8, 9}}},
    kReplace{{{Pattern::Send, 7, 1, 3, 4}, {Pattern::Receive, 7, 1, 5, 6}}};
/// It takes the message, which a later call only fetches.
inline constexpr Transfer kMatchingProbe{Pattern::Receive, 2, kAbsent, 0, 1};

constexpr Function on_communicator(const char* name, Role role, Place communicator) {
  return {.name = name, .role = role, .communicator = communicator};
}

struct Family {
  const char *blocking, *nonblocking, *persistent;
  Transfer transfer;
};

// clang-format off
inline constexpr std::array kFamilies{
    Family{"MPI_Allreduce", "MPI_Iallreduce", "MPI_Allreduce_init", collective(Pattern::AllReduce, 5, 2)},
    Family{"MPI_Allgather", "MPI_Iallgather", "MPI_Allgather_init", collective(Pattern::AllGather, 6, 4)},
    Family{"MPI_Allgatherv", "MPI_Iallgatherv", "MPI_Allgatherv_init", collective(Pattern::AllGather, 7)},
    Family{"MPI_Alltoall", "MPI_Ialltoall", "MPI_Alltoall_init", collective(Pattern::AllToAll, 6, 4)},
    Family{"MPI_Alltoallv", "MPI_Ialltoallv", "MPI_Alltoallv_init", collective(Pattern::AllToAll, 8)},
    Family{"MPI_Alltoallw", "MPI_Ialltoallw", "MPI_Alltoallw_init", collective(Pattern::AllToAll, 8)},
    Family{"MPI_Barrier", "MPI_Ibarrier", "MPI_Barrier_init", collective(Pattern::Barrier, 0)},
    Family{"MPI_Bcast", "MPI_Ibcast", "MPI_Bcast_init", collective(Pattern::Broadcast, 4, 1, 3)},
    Family{"MPI_Gather", "MPI_Igather", "MPI_Gather_init", collective(Pattern::Gather, 7, 1, 6, 4)},
    Family{"MPI_Gatherv", "MPI_Igatherv", "MPI_Gatherv_init", collective(Pattern::Gather, 8, kAbsent, 7)},
    Family{"MPI_Scatter", "MPI_Iscatter", "MPI_Scatter_init", collective(Pattern::Scatter, 7, 4, 6, 1)},
    Family{"MPI_Scatterv", "MPI_Iscatterv", "MPI_Scatterv_init", collective(Pattern::Scatter, 8, kAbsent, 7)},
    Family{"MPI_Reduce", "MPI_Ireduce", "MPI_Reduce_init", collective(Pattern::Reduce, 6, 2, 5)},
    Family{"MPI_Reduce_scatter", "MPI_Ireduce_scatter", "MPI_Reduce_scatter_init", collective(Pattern::ReduceScatter, 5)},
    Family{"MPI_Reduce_scatter_block", "MPI_Ireduce_scatter_block", "MPI_Reduce_scatter_block_init", collective(Pattern::ReduceScatter, 5, 2)},
    Family{"MPI_Send", "MPI_Isend", "MPI_Send_init", kSend},
    Family{"MPI_Bsend", "MPI_Ibsend", "MPI_Bsend_init", kSend},
    Family{"MPI_Rsend", "MPI_Irsend", "MPI_Rsend_init", kSend},
    Family{"MPI_Ssend", "MPI_Issend", "MPI_Ssend_init", kSend},
    Family{"MPI_Recv", "MPI_Irecv", "MPI_Recv_init", kReceive},
};

inline constexpr std::array kSingles{
    Function{"MPI_Sendrecv", Role::Blocks, kSendReceive},
    Function{"MPI_Isendrecv", Role::Begins, kSendReceive, 11},
    Function{"MPI_Sendrecv_replace", Role::Blocks, kReplace},
    Function{"MPI_Isendrecv_replace", Role::Begins, kReplace, 8},
    Function{"MPI_Mprobe", Role::Blocks, {kMatchingProbe}},
    Function{.name = "MPI_Improbe", .transfers = {kMatchingProbe}, .found = 3},
    Function{.name = "MPI_Iprobe", .found = 3},
    Function{.name = "MPI_Parrived", .found = 2},
    Function{.name = "MPI_Request_get_status", .found = 1},
    Function{.name = "MPI_Win_test", .found = 1},
    Function{"MPI_Start", Role::Starts, {}, 0},
    Function{"MPI_Startall", Role::Starts, {}, 1},
    Function{"MPI_Wait", Role::Completes, {}, 0},
    Function{"MPI_Waitall", Role::Completes, {}, 1},
    Function{"MPI_Waitany", Role::Completes, {}, 1, Which::Any},
    Function{"MPI_Waitsome", Role::Completes, {}, 1, Which::Some},
    Function{"MPI_Test", Role::Completes, {}, 0, Which::All, 1},
    Function{"MPI_Testall", Role::Completes, {}, 1, Which::All, 2},
    Function{"MPI_Testany", Role::Completes, {}, 1, Which::Any, 3},
    Function{"MPI_Testsome", Role::Completes, {}, 1, Which::Some, 2},
    Function{"MPI_Request_free", Role::FreesRequest, {}, 0},
    Function{"MPI_Cancel", Role::Cancels, {}, 0},
    on_communicator("MPI_Comm_dup", Role::Duplicates, 1),
    on_communicator("MPI_Comm_dup_with_info", Role::Duplicates, 2),
    on_communicator("MPI_Comm_idup", Role::Duplicates, 1),
    on_communicator("MPI_Comm_idup_with_info", Role::Duplicates, 2),
    on_communicator("MPI_Comm_split", Role::MakesCommunicator, 3),
    on_communicator("MPI_Comm_split_type", Role::MakesCommunicator, 4),
    on_communicator("MPI_Comm_create", Role::MakesCommunicator, 2),
    on_communicator("MPI_Comm_create_group", Role::MakesCommunicator, 3),
    on_communicator("MPI_Cart_create", Role::MakesCommunicator, 5),
    on_communicator("MPI_Cart_sub", Role::MakesCommunicator, 2),
    on_communicator("MPI_Graph_create", Role::MakesCommunicator, 5),
    on_communicator("MPI_Dist_graph_create", Role::MakesCommunicator, 8),
    on_communicator("MPI_Dist_graph_create_adjacent", Role::MakesCommunicator, 9),
    on_communicator("MPI_Intercomm_merge", Role::MakesCommunicator, 2),
    on_communicator("MPI_Comm_free", Role::FreesCommunicator, 0),
    on_communicator("MPI_Comm_disconnect", Role::FreesCommunicator, 0),
};

/// They can block or hand a buffer over, but who needs whom is not recorded.
inline constexpr std::array kOnlyTimed{
    "MPI_Accumulate", "MPI_Compare_and_swap", "MPI_Fetch_and_op", "MPI_Get", "MPI_Get_accumulate", "MPI_Put",
    "MPI_Raccumulate", "MPI_Rget", "MPI_Rget_accumulate", "MPI_Rput", "MPI_Win_complete", "MPI_Win_fence",
    "MPI_Win_flush", "MPI_Win_flush_all", "MPI_Win_flush_local", "MPI_Win_flush_local_all", "MPI_Win_lock",
    "MPI_Win_lock_all", "MPI_Win_post", "MPI_Win_start", "MPI_Win_sync", "MPI_Win_unlock", "MPI_Win_unlock_all",
    "MPI_Win_wait", "MPI_Scan", "MPI_Iscan", "MPI_Exscan", "MPI_Iexscan", "MPI_Neighbor_allgather",
    "MPI_Neighbor_allgatherv", "MPI_Neighbor_alltoall", "MPI_Neighbor_alltoallv", "MPI_Neighbor_alltoallw",
    "MPI_Ineighbor_allgather", "MPI_Ineighbor_allgatherv", "MPI_Ineighbor_alltoall", "MPI_Ineighbor_alltoallv",
    "MPI_Ineighbor_alltoallw", "MPI_Probe", "MPI_Mrecv", "MPI_Imrecv", "MPI_Pready", "MPI_Pready_list",
    "MPI_Pready_range", "MPI_File_read", "MPI_File_read_all", "MPI_File_read_at", "MPI_File_read_at_all",
    "MPI_File_write", "MPI_File_write_all", "MPI_File_write_at", "MPI_File_write_at_all",
};
// clang-format on

}  // namespace table

inline constexpr auto kFunctions = [] {
  std::array<Function, 3 * table::kFamilies.size() + table::kSingles.size() + table::kOnlyTimed.size()> all{};
  std::size_t at = 0;
  for (const auto& [blocking, nonblocking, persistent, transfer] : table::kFamilies) {
    const auto request = static_cast<Place>(transfer.communicator + 1);
    // A persistent collective takes an info object before its request.
    const auto persistent_request = static_cast<Place>(request + (transfer.pattern < Pattern::Send ? 1 : 0));
    all[at++] = {blocking, Role::Blocks, {transfer}};
    all[at++] = {nonblocking, Role::Begins, {transfer}, request};
    all[at++] = {persistent, Role::Prepares, {transfer}, persistent_request};
  }
  for (const Function& function : table::kSingles) all[at++] = function;
  for (const char* name : table::kOnlyTimed) all[at++] = {name};
  return all;
}();

}  // namespace whywait::mpi
