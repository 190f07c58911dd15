#pragma once

#include <cstdint>
#include <functional>
#include <optional>

/// Asks the host's MPI library what its handles stand for. Each handle must have just been accepted by a call of the
/// host's, since a bad one ends the program.
namespace whywait::mpi {

/// Handles are pointers in Open MPI and integers in MPICH, but every argument takes one register or stack word in both.
using Word = std::uintptr_t;

struct Group {
  std::uint64_t id = 0;  // The same in all its ranks.
  int ranks = 0, rank = 0;
};

constexpr std::uint64_t mixed(std::uint64_t hash, std::uint64_t value) {
  constexpr std::uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  return (hash ^ hash >> 29) * kOddMultiplier + value;
}

class Library {
 public:
  /// Nothing unless it is Open MPI or of MPICH's family.
  static std::optional<Library> find(const std::function<Word(const char*)>& address_of);

  /// Without the half of the word that an integer handle leaves undefined.
  Word handle(Word argument) const { return has_pointers_ ? argument : static_cast<std::uint32_t>(argument); }
  Word handle_at(Word array, std::size_t index) const;
  int any_source() const { return has_pointers_ ? -1 : -2; }

  /// Nothing for MPI_COMM_NULL or an intercommunicator, or without MPI_COMM_WORLD.
  std::optional<Group> group_of(Word communicator) const;
  std::int64_t size_of(Word datatype) const;

 private:
  using Query = int (*)(Word, void*);

  bool has_pointers_ = false;
  Word world_ = 0, null_ = 0;
  Query is_inter_ = nullptr, size_ = nullptr, rank_ = nullptr, group_ = nullptr, type_size_ = nullptr;
  int (*initialized_)(int*) = nullptr;
  int (*free_group_)(void*) = nullptr;
  int (*translate_)(Word, int, const int*, Word, int*) = nullptr;
};

}  // namespace whywait::mpi
