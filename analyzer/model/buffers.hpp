#pragma once

#include <span>
#include <vector>

#include "analyzer/model/basics.hpp"

namespace whywait::model {

using BufferId = Id<struct BufferTag>;

enum class BufferKind : std::uint8_t { Device, Pinned, Registered, Managed, Pool, Virtual, Imported, Pageable, Block };
inline constexpr std::size_t kBufferKinds = 9;

constexpr bool host_reaches(BufferKind kind) {
  return (kind >= BufferKind::Pinned && kind <= BufferKind::Managed) || kind == BufferKind::Pageable;
}

/// One allocation, from when it is made until it is freed. A block that PyTorch hands out again is another.
struct Buffer {
  std::uint64_t address = 0, bytes = 0;
  Interval life;        // On a clock that only buffers share.
  Index stack = kNone;  // A row of Process::stacks.
  CallId first_use = kNone;
  BufferId within = kNone;  // The allocation that a block is part of.
  BufferKind kind = BufferKind::Device;
  bool shared = false;    // Another process, or a second mapping, reaches it too.
  bool textured = false;  // Kernels reach it through a texture.
  bool given_to_kernel = false;
};

/// What a kernel's signature, or a copy's direction, says that it does with an address.
enum class Access : std::uint8_t { Reads, Unsure, Writes };

/// What a kernel's signature says is at an address.
enum class Pointee : std::uint8_t { Data, Structs, Pointers };

/// An address that work was given.
struct Use {
  std::uint64_t address = 0;  // 0 for a CUDA array.
  std::uint64_t bytes = 0;    // 0 for a kernel's argument, whose extent is not known.
  BufferId buffer = kNone;    // None for a symbol, an array, and most pageable memory.
  std::uint16_t parameter = 0;
  Access access = Access::Unsure;
  Pointee pointee = Pointee::Data;
  bool exact = false;     // It touches all of those bytes.
  bool first = false;     // Of a block that was just handed out, and so holds nothing to read.
  bool by_shift = false;  // It was given an address just before this one.
};

/// What a kernel, copy, memset or free was given: runs of Buffers::uses and Buffers::hashes.
struct Given {
  Index first_use = 0, uses = 0;
  Index first_hash = 0, hashes = 0;
};

struct Buffers {
  bool recorded = false;
  bool came_late = false;  // The recorder did, so what was done to older buffers is unknown.
  Table<BufferId, Buffer> rows;
  std::vector<Use> uses;
  /// Of each of a kernel's arguments, less the addresses in it. A memset has one, of its value. A copy may have one, of
  /// its size and a sample of its host side as its call returned.
  std::vector<std::uint32_t> hashes;
  std::vector<Given> given;

  /// Both are empty for kNone.
  std::span<const Use> uses_of(Index row) const {
    return row == kNone ? std::span<const Use>() : std::span(uses).subspan(given[row].first_use, given[row].uses);
  }
  std::span<const std::uint32_t> hashes_of(Index row) const {
    return row == kNone ? std::span<const std::uint32_t>()
                        : std::span(hashes).subspan(given[row].first_hash, given[row].hashes);
  }
};

}  // namespace whywait::model
