#pragma once

#include <cstdint>
#include <optional>

/// What was allocated before the recorder came into a running process. The driver cannot list it, so it is asked about
/// each address that turns up.
namespace whywait::injector::earlier {

/// Call before the calls that allocate are watched.
void expect_allocations();
bool are_expected();

struct Found {
  std::uint64_t address, bytes;
  bool in_ledger;  // False for the driver's other memory, such as a __device__ variable.
};

/// Puts the allocation that holds the address into the ledger. Empty if the driver knows nothing there.
std::optional<Found> adopt(std::uint64_t address);
/// A block that PyTorch's allocator has handed out, with the allocation around it.
void adopt_block(std::uint64_t address, std::uint64_t bytes);

/// A context takes its allocations with it, and the driver can then no longer be asked about them.
void note_end_of_context();
bool is_known_at(std::int64_t time);

bool has_managed_memory();

}  // namespace whywait::injector::earlier
