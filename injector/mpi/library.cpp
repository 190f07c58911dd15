#include "injector/mpi/library.hpp"

#include <algorithm>
#include <array>

namespace whywait::mpi {
namespace {

constexpr Word kMpichWorld = 0x44000000, kMpichNull = 0x04000000;
constexpr int kMembersLookedAt = 32;  // Translating all takes quadratic time in some libraries.

}  // namespace

std::optional<Library> Library::find(const std::function<Word(const char*)>& address_of) {
  Library library;
  library.world_ = address_of("ompi_mpi_comm_world");
  library.has_pointers_ = library.world_ != 0;
  // The one symbol beside the standard's that MPICH's binary interface promises.
  if (!library.has_pointers_ && address_of("MPIR_Dup_fn") != 0) library.world_ = kMpichWorld;
  library.null_ = library.has_pointers_ ? address_of("ompi_mpi_comm_null") : kMpichNull;
  bool whole = library.world_ != 0 && library.null_ != 0;
  const auto bind = [&]<typename Pointer>(Pointer& function, const char* name) {
    function = reinterpret_cast<Pointer>(address_of(name));
    whole = whole && function != nullptr;
  };
  bind(library.initialized_, "PMPI_Initialized");
  bind(library.is_inter_, "PMPI_Comm_test_inter");
  bind(library.size_, "PMPI_Comm_size");
  bind(library.rank_, "PMPI_Comm_rank");
  bind(library.group_, "PMPI_Comm_group");
  bind(library.free_group_, "PMPI_Group_free");
  bind(library.translate_, "PMPI_Group_translate_ranks");
  bind(library.type_size_, "PMPI_Type_size");
  return whole ? std::optional(library) : std::nullopt;
}

Word Library::handle_at(Word array, std::size_t index) const {
  return has_pointers_ ? reinterpret_cast<const Word*>(array)[index]
                       : reinterpret_cast<const std::uint32_t*>(array)[index];
}

std::optional<Group> Library::group_of(Word communicator) const {
  if (communicator == null_) return std::nullopt;
  Group group;
  int has_world = 0, is_inter = 0;
  if (initialized_(&has_world) != 0 || has_world == 0 || is_inter_(communicator, &is_inter) != 0 || is_inter != 0 ||
      size_(communicator, &group.ranks) != 0 || rank_(communicator, &group.rank) != 0)
    return std::nullopt;
  const int count = std::min(group.ranks, kMembersLookedAt);
  std::array<int, kMembersLookedAt> own{}, in_world{};
  for (int at = 1; at < count; ++at) own[at] = static_cast<int>(std::int64_t{at} * (group.ranks - 1) / (count - 1));
  Word members = 0, world = 0;
  if (group_(communicator, &members) != 0) return std::nullopt;
  const bool translated =
      group_(world_, &world) == 0 && translate_(members, count, own.data(), world, in_world.data()) == 0;
  free_group_(&members);
  if (world != 0) free_group_(&world);
  if (!translated) return std::nullopt;
  group.id = group.ranks;
  for (const int rank : in_world) group.id = mixed(group.id, static_cast<unsigned>(rank));
  return group;
}

std::int64_t Library::size_of(Word datatype) const {
  int size = -1;
  return type_size_(datatype, &size) == 0 ? size : -1;
}

}  // namespace whywait::mpi
