#pragma once

#include "injector/mpi/functions.hpp"
#include "injector/mpi/library.hpp"
#include "injector/mpi/mpi.hpp"

/// Follows each message from the call that begins it to the one that completes it.
namespace whywait::mpi {

/// As many as MPI_Rget_accumulate has. Spare words are passed on and never looked at.
using Arguments = std::array<Word, 13>;

/// A call's requests as they were before it, since completing one clears its handle.
struct Requests {
  std::size_t count = 0;
  std::array<Word, 128> handles;
};

/// Until this is called, no message is followed.
void follow_messages_with(const Library& library);

void note_requests(const Function& function, const Arguments& arguments, Requests& requests) noexcept;
/// For a call that has succeeded. Adds the messages that it completed to `done`.
void follow_messages(const Function& function, bool large_counts, const Arguments& arguments, const Requests& requests,
                     const Call& call, std::vector<Message>& done);

}  // namespace whywait::mpi
