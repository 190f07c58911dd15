#pragma once

#include <cstdint>

/// Which memory the recorder can read without faulting, moving a page or disturbing a device.
namespace whywait::injector {

enum class PlainHost : std::uint8_t { No, Pageable, Pinned };

/// For one side of a copy that the driver has accepted: only that shows that memory which it does not know is there.
PlainHost plain_host_at(std::uint64_t address, std::uint64_t bytes);

/// The driver calls more than ordinary pinned memory the host's: also a device's registers, write-combined memory, and
/// pools and mappings that the CPU may have no access to. So what is ordinary is noted as it is made.
void note_plain_pinned(std::uint64_t address, std::uint64_t bytes);
/// The program has made this memory unreadable, and a copy engine would not notice. Safe in a signal handler.
void distrust_pinned(std::uint64_t address, std::uint64_t bytes);
/// The same for all memory, now and later.
void never_trust_pinned();
/// Forgets all that overlaps the range.
void forget_plain_pinned(std::uint64_t address, std::uint64_t bytes);

}  // namespace whywait::injector
