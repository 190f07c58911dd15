#pragma once

#include <optional>

#include "analyzer/model/cuda_errors.hpp"
#include "analyzer/model/operations.hpp"

/// Numbers from a trace, checked on their way into the model.
namespace whywait::import {

/// A positive count that fits the model, or nothing.
std::optional<int> positive_count(std::optional<std::int64_t> value);

/// A rank, or nothing for a number that cannot be one.
std::optional<int> rank_number(std::optional<std::int64_t> value);

/// Operation::memory, from the kinds of both ends.
model::MemoryKind copy_memory(model::OpKind kind, model::MemoryKind source, model::MemoryKind destination);

/// Zero for every way in which sources say "no id".
std::uint32_t optional_id(std::int64_t value);

std::optional<int> stream_priority(std::optional<std::int64_t> value);

/// Nanoseconds since 1970, or nothing for a number that cannot be a date.
std::optional<std::int64_t> unix_time(std::optional<std::int64_t> value);

/// The time between samples of the host, or 0 for a number that cannot be one.
model::Time sampling_period(std::optional<std::int64_t> value);

/// What no CUDA call returns counts as an unknown error.
model::ErrorCode error_code(std::int64_t result);

}  // namespace whywait::import
