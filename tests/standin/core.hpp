#pragma once

#include <cupti.h>

#include <atomic>
#include <cstddef>
#include <string>

#include "tests/standin/standin.hpp"

/// What the stand-in's driver and CUPTI halves share.
namespace standin {

inline std::atomic<Fault> fault{Fault::None};

/// Kinds of record that the headers before 13.1 and 13.2 lack.
inline constexpr std::uint32_t kGraphHostNodeKind = 56, kHostLaunchKind = 58, kGreenContextKind = 59;

std::uint32_t cupti_version();

/// Adds a record, laid out as in CUPTI 13.0, to this thread's buffer if its kind is enabled.
void emit(const void* record, std::size_t size, bool unfinished = false);
/// Gives every unfinished kernel these times.
void finish_kernels(std::uint64_t start, std::uint64_t end);
/// Gives this end to a launch's kernels that have not been delivered.
void overwrite_launch(std::uint32_t correlation, std::uint64_t end);
void emit_held_migrations();
void count_dropped_record();
void disable_all_activity();

struct CallbackId {
  CUpti_CallbackDomain domain;
  CUpti_CallbackId id;
};
CallbackId callback_named(const std::string& name);
/// Returns whether it was enabled.
bool call_back(CallbackId callback, const void* data);

}  // namespace standin
