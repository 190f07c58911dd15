#pragma once

#include "injector/mpi/functions.hpp"
#include "injector/mpi/library.hpp"
#include "injector/mpi/mpi.hpp"

/// Follows each message from the call that begins it to the one that completes it.
namespace whywait::mpi {

/// As many as MPI_Rget_accumulate has. Spare words are passed on and never looked at.
using Arguments = std::array<Word, 13>;

/// A call's requests, or the communicator that it frees, as they were before it clears them. It has no destructor,
/// since the host may unwind through the call.
struct Handles {
  std::size_t count = 0;
  std::array<Word, 128> few;
  Word* many = nullptr;  // From malloc, where `few` is too short.

  Word& operator[](std::size_t index) { return (many != nullptr ? many : few.data())[index]; }
  Word operator[](std::size_t index) const { return (many != nullptr ? many : few.data())[index]; }
};

/// Until this is called, no message is followed.
void follow_messages_with(const Library& library);

void note_handles(const Function& function, const Arguments& arguments, Handles& handles) noexcept;
/// For a call that has succeeded. Adds the messages that it completed to `done`.
void follow_messages(const Function& function, bool large_counts, const Arguments& arguments, const Handles& handles,
                     const Call& call, std::vector<Message>& done);

}  // namespace whywait::mpi
